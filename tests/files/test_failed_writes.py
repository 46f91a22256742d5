# SPDX-License-Identifier: MIT
"""A command that fails changes no file, and one that succeeds keeps the earlier file."""
import json
import os
import resource
import signal
import stat
import subprocess

import pytest

from support import is_whole
from truth import SAMPLE

WRITERS = ["cut in -o out", "merge in in -o out", "symbolize stackless -o out",
           "import log -o out", "report stacks in --svg out"]


def log_of(count):
    return "time,name\n" + "".join(f"{serial},step {serial}\n" for serial in range(count))


def contents(folder):
    return {path.name: os.readlink(path) if path.is_symlink() else path.is_file()
            and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def before(ringside, tmp_path):
    """Fills the folder, and gives what is in it."""
    (tmp_path / "in").write_bytes(SAMPLE.read_bytes())
    for name, text in ("log", log_of(100)), ("out", "earlier"), ("out.old", "earliest"):
        (tmp_path / name).write_text(text)
    ringside("import", "log", "-o", "stackless")
    return contents(tmp_path)


def little_room(action):
    def limit():
        signal.signal(signal.SIGXFSZ, action)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
    return limit


@pytest.mark.parametrize("command", WRITERS)
def test_only_success_replaces_a_file(ringside, tmp_path, before, command):
    assert "File too large" in ringside(*command.split(), status=1,
                                        preexec_fn=little_room(signal.SIG_IGN)).err
    ringside(*command.split(), status=-signal.SIGXFSZ, preexec_fn=little_room(signal.SIG_DFL))
    assert contents(tmp_path) == before

    ringside(*command.split())
    after = contents(tmp_path)
    assert len(after["out"]) > 300
    assert after == {**before, "out": after["out"], "out.old": b"earlier"}


def test_a_trace_is_rewritten_in_place(ringside, tmp_path, before):
    (tmp_path / "link").symlink_to("in")
    os.link(tmp_path / "in", tmp_path / "twin")
    ringside("cut", "in", "--to", "10ms", "-o", "link", status=1,
             preexec_fn=little_room(signal.SIG_IGN))
    assert contents(tmp_path) == {**before, "link": "in", "twin": before["in"]}

    ringside("cut", "in", "--to", "10ms", "-o", "link")
    after = contents(tmp_path)
    assert after["link"] == "in" and after["in.old"] == after["twin"] == before["in"]
    assert is_whole(tmp_path / "in") and len(after["in"]) < len(before["in"])
    assert stat.S_IMODE((tmp_path / "in").stat().st_mode) == 0o600


@pytest.mark.parametrize("command", ["cut out.old -o out", "cut out.old -o link", "cut - -o out",
                                     "report stacks out.old --svg link"])
def test_an_input_is_not_replaced_as_the_old_file(ringside, tmp_path, before, command):
    (tmp_path / "link").symlink_to("out")
    with open(tmp_path / "out.old") as old:
        assert " would " in ringside(*command.split(), status=2, stdin=old).err
    assert contents(tmp_path) == {**before, "link": "out"}


def test_an_old_file_that_cannot_be_replaced(ringside, tmp_path, before):
    (tmp_path / "log.old").mkdir()
    assert "cannot keep the earlier log" in ringside("cut", "in", "-o", "log", status=1).err
    assert contents(tmp_path) == {**before, "log.old": False}


def test_links_pipes_and_long_names(ringside, tmp_path, before):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/link").symlink_to("../new")
    ringside("cut", "in", "-o", "folder/link")
    trace = (tmp_path / "new").read_bytes()
    assert (tmp_path / "folder/link").is_symlink() and is_whole(tmp_path / "new")

    ringside("cut", "in", "-o", "x" * 255)
    assert ringside("cut", "in", "-o", "/dev/stdout").stdout == trace
    with open(tmp_path / "opened", "w") as opened:
        ringside("cut", "in", "-o", f"/dev/fd/{opened.fileno()}", pass_fds=[opened.fileno()])
    assert contents(tmp_path) == {**before, "folder": False, "new": trace, "x" * 255: trace,
                                  "opened": trace}


def test_an_input_that_shrinks_is_a_failure(program, tmp_path, before):
    """The pipe holds the copy up, early in its second pass over the input."""
    (tmp_path / "log").write_text(log_of(30000))
    subprocess.run([program, "import", "log", "-o", "long"], cwd=tmp_path, check=True)
    with subprocess.Popen([program, "cut", "long", "-o", "-"], cwd=tmp_path,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as cut:
        cut.stdout.read(1)
        os.truncate(tmp_path / "long", 0)
        assert b"long has shrunk" in cut.communicate()[1] and cut.returncode == 1


def test_a_picture_is_not_private_and_keeps_its_mode(ringside, tmp_path, before):
    (tmp_path / "out").chmod(0o640)
    for name, mode in ("new", 0o644), ("out", 0o640):
        ringside("report", "stacks", "in", "--svg", name, umask=0o022)
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == mode


@pytest.mark.parametrize("path", ["missing/flame.svg", ".", "/dev/full"])
def test_json_is_printed_though_the_picture_fails(ringside, path):
    done = ringside("report", "stacks", "--json", "--svg", path, SAMPLE, status=1)
    assert f"cannot write {path}" in done.err
    assert json.loads(done.out) == json.loads(ringside("report", "stacks", "--json", SAMPLE).out)
