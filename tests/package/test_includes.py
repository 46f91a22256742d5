# SPDX-License-Identifier: MIT
"""scripts/check-includes finds each way of breaking the collector's layers."""
import subprocess

import pytest

from harness.host import PROJECT


def check(collector, path, line):
    file = collector / path
    file.parent.mkdir(parents=True)
    file.write_text(f"/* A comment. */\n{line}\n")
    return subprocess.run([PROJECT / "scripts/check-includes", collector], capture_output=True,
                          text=True)


@pytest.mark.parametrize("path, line, words", [
    ("base/a.c", '#include "model/tasks.h"', "a.c:2: base/ may not include model/tasks.h"),
    ("reader/a.h", '#include "writer/writer.h"', "reader/ may not include"),
    ("ring/a.c", '#include "trace.pb-c.h"', "ring/ may not include"),
    ("model/a.c", '#include "../cli/cli.h"', "model/ may not include"),
    ("writer/groups/a.c", '#include "writer/groups/b.h"', "nothing may include a writer group"),
    ("writer/groups/a.c", "struct task *sched_current(void)", "must be static"),
    ("novel/a.c", "", "add a row for novel/")])
def test_a_fault_is_named(tmp_path, path, line, words):
    done = check(tmp_path, path, line)
    assert done.returncode == 1 and words in done.stderr


def test_a_folder_may_include_what_its_own_includes_may(tmp_path):
    done = check(tmp_path, "writer/groups/a.c", '#include "base/map.h"')
    assert (done.returncode, done.stderr) == (0, "")
