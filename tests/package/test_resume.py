# SPDX-License-Identifier: MIT
"""--resume runs again all that has not passed on the present source, and nothing else."""
import os
import re
import subprocess
import sys

from harness.host import PROJECT, run

CONFTEST = """
def pytest_addoption(parser):
    parser.addoption("--all", action="store_true")
"""
TESTS = """
import os, pytest

@pytest.fixture
def unclean():
    yield
    assert "MENDED" in os.environ

def test_good(): pass
def test_bad(): assert "MENDED" in os.environ
def test_unclean(unclean): pass
"""


def test_resuming(tmp_path):
    def attempt(*arguments, **variables):
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-v", "-p", "resume", "-p", "no:cacheprovider",
             *arguments], cwd=tmp_path, capture_output=True, text=True,
            env={"PATH": os.environ["PATH"], "PYTHONPATH": f"{PROJECT}/tests:{PROJECT}/scripts",
                 "PYTHONDONTWRITEBYTECODE": "1", **variables})
        return done.returncode, set(re.findall(r"::test_(\w+)", done.stdout))

    run("git", "init", tmp_path)
    for name, text in {"conftest.py": CONFTEST, "test_it.py": TESTS, ".gitignore": "build"}.items():
        (tmp_path / name).write_text(text)
    everything = {"good", "bad", "unclean"}

    assert attempt("--all") == (1, everything)
    assert attempt("--all", "--resume", MENDED="1") == (0, {"bad", "unclean"})
    for workers in "-n0", "-n1":
        assert attempt("--all", "--resume", workers) == (0, set())
        assert attempt("--all", "--resume", workers, "-k", "typo") == (5, set())
    assert attempt("--resume") == (4, set())
    (tmp_path / "new.c").touch()
    assert attempt("--all", "--resume") == (1, everything)
