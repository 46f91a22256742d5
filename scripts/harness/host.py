# SPDX-License-Identifier: MIT
"""Places and processes on the machine that runs the guests."""
from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, NoReturn

PROJECT = Path(__file__).resolve().parents[2]
BUILD = PROJECT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ringside"
JOBS = f"-j{len(os.sched_getaffinity(0))}"


class Failure(Exception):
    """Something that the user can act on. The text gives the cause and the remedy."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """Returns all that the command printed, and fails if it does."""
    try:
        done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, errors="replace",
                              env={**os.environ, "LC_ALL": "C",
                                   "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"})
    except FileNotFoundError as error:
        raise Failure(f"{command[0]} is missing. Run scripts/setup.") from error
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command))} failed:\n{done.stdout}")
    return done.stdout


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Has `fill` make the folder's contents, unless an earlier call finished doing so."""
    with locked(folder):
        if not (folder / ".complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / ".complete").touch()
    return folder


def main(function: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(function())
    except Failure as failure:
        sys.exit(f"{Path(sys.argv[0]).name}: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
