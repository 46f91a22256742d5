# SPDX-License-Identifier: MIT
"""spin visits every state of ring.pml; and finds each fault that is put into it."""
import re
import shutil
from pathlib import Path

import pytest

from harness.host import run


def verify(folder, *definitions):
    shutil.copy(Path(__file__).with_name("ring.pml"), folder)
    run("spin", *definitions, "-a", "ring.pml", cwd=folder)
    run("gcc", "-O1", "-w", "-DSAFETY", "-DNOREDUCE", "-DBFS", "-o", "pan", "pan.c", cwd=folder)
    return run("sh", "-c", "./pan || true", cwd=folder)


@pytest.mark.long
def test_the_protocol_holds(tmp_path):
    log = verify(tmp_path)
    assert "errors: 0" in log and "Search not completed" not in log and "too small" not in log, log
    assert int(re.search(r"(\d+) states, stored", log)[1]) > 10000


@pytest.mark.long
@pytest.mark.parametrize("fault", ["NO_BUSY_FLAG", "NO_WRAP", "EARLY_HEAD", "EARLY_TAIL"])
def test_the_model_would_notice(tmp_path, fault):
    assert "assertion violated" in verify(tmp_path, f"-DFAULT_{fault}")
