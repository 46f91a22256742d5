# SPDX-License-Identifier: MIT
"""The developer's pages are true of the source."""
import re
import runpy
import shutil

import pytest

from harness.host import JOBS, PROJECT, run

GUIDE = (PROJECT / "docs/adding-an-event.md").read_text()


def without_marks(hunk, left_out):
    return "".join(line[1:] for line in hunk.splitlines(True) if line[0] != left_out)


def changed_files():
    """Applies the guide's diffs, and returns the new text of each file."""
    files = {}
    for path, diff in re.findall(r"^```diff\n--- (\S+)\n(.*?)^```", GUIDE, re.M | re.S):
        text = (PROJECT / path).read_text()
        for hunk in diff.split("@@\n"):
            context = without_marks(hunk, "+")
            assert text.count(context) == 1, f"{path} no longer has, once: {context}"
            text = text.replace(context, without_marks(hunk, "-"))
        files[path] = text
    return files


def test_an_event_takes_six_files():
    assert len(changed_files()) == 6


@pytest.mark.long
def test_the_new_event_works(opened, tmp_path):
    copy = tmp_path / "source"
    shutil.copytree(PROJECT, copy, symlinks=True, ignore=shutil.ignore_patterns("build", ".git"))
    for path, text in changed_files().items():
        (copy / path).write_text(text)

    run("make", JOBS, "-C", copy, "build/unit/test_writer_events", "CFLAGS=-O0", "WERROR=1")
    assert "a new oom_score_adj" in run(copy / "build/unit/test_writer_events")

    [commands] = re.findall(r"^```sh\n(.*?)^```", GUIDE, re.M | re.S)
    assert re.search(r"oom_score_adj_update +oom_score_adj=-500 pid=\d+",
                     run("sh", "-ec", commands, cwd=copy))
    assert opened("source/trace.pftrace").column("""select value from counter
        join process_counter_track as track on track.id = track_id
        where name = 'oom_score_adj' and value != 0""") == [-500]


def test_the_table_of_folders_is_the_rule_that_lint_checks():
    layers = runpy.run_path(PROJECT / "scripts/check-includes")["LAYERS"]
    table = (PROJECT / "docs/development.md").read_text().split("| `collector/` | Holds")[1]
    rows = re.findall(r"^\| `(\S+)/` \|.*\|(.*)\|$", table.split("\n\n")[0], re.M)
    assert {"uapi": [], **{folder: re.findall("`(.*?)`", cell) for folder, cell in rows}} \
        == {folder: row.split() for folder, row in layers.items()}
