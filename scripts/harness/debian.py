# SPDX-License-Identifier: MIT
"""Unpacks Debian packages of any suite and architecture into the cache. Nothing is installed."""
from __future__ import annotations

import getpass
import hashlib
import os
import re
import tempfile
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Callable, Iterator, Sequence

from .host import CACHE, Failure, cached, locked, run, say

ROOT = CACHE / "debian"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def mirror() -> str:
    if url := os.environ.get("DEBIAN_MIRROR"):
        return url
    release = re.search(r"^VERSION_CODENAME=(\w+)", Path("/etc/os-release").read_text(), re.M)
    sources = run("apt-get", "indextargets", "--no-release-info", "--format",
                  "$(RELEASE) $(REPO_URI)")
    for suite, _, url in (line.partition(" ") for line in sources.splitlines()):
        if release and suite == release[1]:
            return url
    raise Failure("apt knows no Debian mirror. Name one in DEBIAN_MIRROR.")


class Archive:
    """One suite, seen by an apt that believes nothing to be installed."""

    def __init__(self, state: Path, suite: str, arch: str) -> None:
        self.state = state
        for folder in "lists", "archives":
            (state / folder / "partial").mkdir(parents=True, exist_ok=True)
        (state / "status").touch()
        suites = dict.fromkeys([suite.removesuffix("-backports"), suite])
        kind = "deb-src" if arch == "source" else "deb"
        (state / "sources.list").write_text(
            "".join(f"{kind} [signed-by={KEYRING}] {mirror()} {each} main\n" for each in suites))
        # The system's hooks would act on the system.
        (state / "apt.conf").write_text(f"""
            #clear APT::Update::Post-Invoke;
            #clear APT::Update::Post-Invoke-Success;
            #clear APT::Architectures;
            APT {{ Architectures {{ "amd64"; "{arch}"; }}; Default-Release "";
                   Install-Recommends "false"; Sandbox::User "{getpass.getuser()}"; }};
            Acquire {{ Languages "none"; Retries "3"; }};
            Dir::Etc {{ SourceList "{state}/sources.list"; SourceParts "/dev/null"; }};
            Dir::State {{ Lists "{state}/lists"; Status "{state}/status";
                          Extended_States "{state}/extended_states"; }};
            Dir::Cache "{state}";
            Dir::Cache {{ Archives "archives"; PkgCache "pkgcache.bin"; }};
        """)
        self.apt("apt-get", "-qq", "--error-on=any", "update")

    def apt(self, program: str, *arguments: str, cwd: Path | None = None) -> str:
        return run(program, "-c", self.state / "apt.conf", *arguments, cwd=cwd)

    def names(self, prefix: str) -> list[str]:
        return self.apt("apt-cache", "pkgnames", prefix).split()

    def has(self, package: str) -> bool:
        return "Version table" in self.apt("apt-cache", "policy", package)

    def unpack(self, root: Path, packages: Sequence[str], dependencies: bool) -> None:
        with tempfile.TemporaryDirectory(dir=self.state) as folder:
            if dependencies:
                self.apt("apt-get", "-qq", "-o", f"Dir::Cache::Archives={folder}",
                         "--download-only", "install", *packages)
            else:
                self.apt("apt-get", "-qq", "download", *packages, cwd=Path(folder))
            unpack_debs(root, sorted(Path(folder).glob("*.deb")))

    def unpack_source(self, to: Path, package: str) -> None:
        """Without Debian's patches, after which its build would need the autotools."""
        to.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.state) as folder:
            self.apt("apt-get", "-qq", "--download-only", "source", package, cwd=Path(folder))
            run("dpkg-source", "--no-copy", "--skip-patches", "-x", *Path(folder).glob("*.dsc"), to)


@lru_cache
def updated_once(state: Path, suite: str, arch: str) -> Archive:
    return Archive(state, suite, arch)


@contextmanager
def archive(suite: str, arch: str) -> Iterator[Archive]:
    """The architecture "source" has the source packages."""
    if not re.fullmatch(r"[\w/.+-]+", str(ROOT)):
        raise Failure(f"kbuild cannot work under {ROOT}. Set XDG_CACHE_HOME to a plainer path.")
    if run("dpkg", "--print-architecture").strip() != "amd64":
        raise Failure("the guests' compilers are for x86-64. Use an x86-64 Debian machine.")
    state = ROOT / "apt" / f"{suite}-{arch}"
    with locked(state):
        yield updated_once(state, suite, arch)


def unpack_debs(root: Path, debs: Sequence[Path]) -> None:
    for name in "bin", "sbin", "lib", "lib64":
        (root / "usr" / name).mkdir(parents=True, exist_ok=True)
        if not (root / name).is_symlink():
            (root / name).symlink_to(f"usr/{name}")
    for deb in debs:
        run("bash", "-o", "pipefail", "-c",
            'dpkg-deb --fsys-tarfile "$1" | tar -x -C "$2" --keep-directory-symlink '
            "--no-same-owner --exclude=./usr/share/{doc,locale,man}", "-", deb, root)
    for link in root.rglob("*"):
        if link.is_symlink() and (target := os.readlink(link)).startswith("/"):
            link.unlink()
            link.symlink_to(os.path.relpath(f"{root}{target}", link.parent))


def tree(label: str, suite: str, arch: str, packages: Sequence[str],
         finish: Callable[[Path], None] | None = None) -> Path:
    """Returns a root folder with the packages and all that they depend on."""
    def fill(root: Path) -> None:
        say(f"Fetching the {label} of Debian {suite} for {arch}")
        with archive(suite, arch) as source:
            source.unpack(root, packages, dependencies=True)
        if finish:
            finish(root)

    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    return cached(ROOT / f"{label}-{suite}-{arch}-{digest}", fill)
