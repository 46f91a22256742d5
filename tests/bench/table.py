# SPDX-License-Identifier: MIT
"""The figures of events.py as one table, and against their targets."""
from loads import LOADS

NAMES = [load.name for load in LOADS]
EVERY_LOAD = NAMES[:-1]

# A quantity, its heading, its decimals, and whether to show ringside's share of each peer's.
SECTIONS = [
    ("kernel", "Kernel side, instructions an event", 0, True),
    ("file", "To a file, instructions an event", 0, True),
    ("bytes", "File bytes an event", 1, False),
    ("slower", "Whole system, % slower", 2, False),
    ("kept", "Events kept, of an iteration", 1, False),
    ("untraced", "Instructions an iteration, untraced", 0, False),
    ("arm64 kernel", "arm64, kernel side", 0, True),
    ("arm64 file", "arm64, to a file", 0, False),
]

# A quantity, whose it is, on which loads, and the most that it may be: a share of a peer's, or else
# a number.
TARGETS = [
    ("kernel", "ringside", ["switch"], 1 / 8, "ftrace"),
    ("kernel", "ringside", ["syscall"], 0.3, "ftrace"),
    ("kernel", "ringside", ["block", "kmem"], 1 / 4, "ftrace"),
    ("kernel", "ringside", ["switch", "syscall", "kmem", "block"], 0.35, "BPF"),
    ("kernel", "ringside", ["mixed"], 0.4, "BPF"),
    ("kernel", "ringside, flight", EVERY_LOAD, 1.25, "ringside"),
    ("kernel", "ringside, black box", EVERY_LOAD, 1.5, "ringside"),
    ("file", "ringside", ["switch"], 0.4, "trace-cmd"),
    ("file", "ringside", ["switch"], 0.165, "Perfetto"),
    ("file", "ringside", EVERY_LOAD, 1, "BPF"),
    ("file", "ringside", EVERY_LOAD, 0.3, "Perfetto"),
    ("file", "ringside", EVERY_LOAD, 1, "LTTng"),
    ("file", "ringside", EVERY_LOAD, 1, "trace-cmd"),
    ("slower", "ringside, default groups", ["gcc"], 0.2, None),
    ("slower", "ringside, default groups", ["mixed"], 2.5, None),
    ("slower", "ringside, flight with a timer trigger", ["gcc"], 0.5, None),
    ("slower", "ringside, black box, default groups", ["gcc"], 0.3, None),
    ("slower", "ringside top", ["gcc"], 1, None),
    ("bytes", "ringside", ["switch"], 8, None),
    ("bytes", "ringside", ["switch"], 1, "Perfetto"),
    ("bytes", "ringside, compressed", EVERY_LOAD, 1, "Perfetto, compressed"),
    ("once", "ringside", ["memory"], 3.5, None),
    ("once", "ringside", ["start"], 1, "Perfetto"),
]


def print_row(heading, cells):
    print(f"| {heading:36} |", *(f"{cell:>11} |" for cell in cells))


def print_columns(heading, columns, decimals=0):
    print()
    print_row(heading, list(columns))
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        print_row(name, [f"{column[name]:.{decimals}f}" if name in column else ""
                         for column in columns.values()])


def print_table(figures):
    """In Markdown, as docs/overhead.md has it."""
    print_row("", NAMES)
    print_row("---", ["--:"] * len(NAMES))
    for quantity, heading, decimals, has_shares in SECTIONS:
        rows = figures.get(quantity, {})
        if rows:
            print_row(f"**{heading}**", [""] * len(NAMES))
        for tracer, row in sorted(rows.items(), key=lambda each: "ringside" not in each[0]):
            ours = rows.get("ringside", {}) if has_shares and "ringside" not in tracer else {}
            print_row(tracer, [
                "" if name not in row else f"{row[name]:.{decimals}f}"
                + (f" ({ours[name] / row[name]:.2f})" if name in ours else "") for name in NAMES])
    print()
    print_row("", ["Start, M", "Memory, MiB"])
    print_row("---", ["--:"] * 2)
    for tracer, row in figures.get("once", {}).items():
        print_row(tracer, [f"{row[name]:.1f}" if name in row else ""
                           for name in ("start", "memory")])


def verdicts(figures):
    """A target of which a figure is missing gives None."""
    for quantity, tracer, names, most, peer in TARGETS:
        rows = figures.get(quantity, {})
        for name in names:
            ours = rows.get(tracer, {}).get(name)
            theirs = rows.get(peer, {}).get(name) if peer else 1
            share = None if ours is None or theirs is None else ours / theirs
            yield None if share is None else share <= most, \
                f"{quantity}, {name}: {tracer} at most {most:g}{f' of {peer}' if peer else ''}" \
                + ("" if share is None else f" ({share:.3f})")
