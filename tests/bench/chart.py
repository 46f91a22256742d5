# SPDX-License-Identifier: MIT
"""The README's chart: a panel of bars for each of two loads."""
PANELS = [("switch", "Switches and wakings"), ("mixed", "Processes, files and disk reads")]
WIDTH, LABELS, BARS, ROW, TOP = 400, 84, 260, 24, 62
OURS, OURS_IN_KERNEL, THEIRS, THEIRS_IN_KERNEL = "#7fb2f0", "#1f63c4", "#c9ced6", "#7d8590"


def text(x, y, words, **style):
    attributes = "".join(f' {name.replace("_", "-")}="{value}"' for name, value in style.items())
    return f'<text x="{x:.0f}" y="{y}"{attributes}>{words}</text>'


def bar(x, y, width, colour):
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="16" fill="{colour}"/>'


def panel(figures, load, title, left):
    totals = {tracer: row[load] for tracer, row in figures["file"].items() if load in row}
    scale = BARS / max(totals.values(), default=1)
    yield text(left + LABELS, TOP - 10, title, font_weight="bold")
    for place, tracer in enumerate(sorted(totals, key=totals.get)):
        x, y, is_ours = left + LABELS, TOP + place * ROW, tracer == "ringside"
        in_kernel = figures["kernel"].get(tracer, figures["kernel"]["ftrace"])[load]
        yield text(x - 8, y + 13, tracer, text_anchor="end")
        yield bar(x, y, totals[tracer] * scale, OURS if is_ours else THEIRS)
        yield bar(x, y, in_kernel * scale, OURS_IN_KERNEL if is_ours else THEIRS_IN_KERNEL)
        yield text(x + totals[tracer] * scale + 6, y + 13, f"{totals[tracer]:,.0f}")


def draw(figures):
    width, height = WIDTH * len(PANELS), TOP + ROW * len(figures["file"]) + 8
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(LABELS, 22, "Instructions for each event, all the way to a file. "
             "The darker part is spent in the probe."),
        *(shape for place, (load, title) in enumerate(PANELS)
          for shape in panel(figures, load, title, place * WIDTH)),
        "</svg>\n"])
