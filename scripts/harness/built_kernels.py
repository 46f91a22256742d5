# SPDX-License-Identifier: MIT
"""Kernels that we build from Debian's source, for configurations that Debian does not ship."""
from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import debian
from .host import JOBS, PROJECT, Failure, cached, run, say
from .kernels import ARM64, ARMHF, KERNELS, X86_64, Kernel

CONFIGS = Path(__file__).with_name("configs")
# Every built kernel has the Yocto layer's fragment, and so shows that it is enough.
COMMON_FRAGMENTS = CONFIGS / "guest.cfg", \
    PROJECT / "scripts/package/meta-ringside/recipes-kernel/linux/files/ringside.cfg"
IMAGES = {X86_64: "bzImage", ARM64: "Image"}
LLVM_VERSION = 19  # scripts/setup installs it


def settings(*configs: Path) -> dict[str, str]:
    """Later files override earlier ones. An option that is not set has the value n."""
    return {name: value or "n" for config in configs for name, value in re.findall(
        r"^(?:# )?(CONFIG_\w+)(?:=(.*)| is not set)$", config.read_text(), re.M)}


@dataclass(frozen=True)
class BuiltKernel(Kernel):
    """tinyconfig, the common fragments, its machine's and its own. `headers` is the O= tree."""
    boot_modules: tuple[str, ...] = ()
    fragments: tuple[str, ...] = ()

    @property
    def wanted(self) -> dict[str, str]:
        return settings(*COMMON_FRAGMENTS, CONFIGS / f"{self.arch.kbuild}.cfg",
                        *(CONFIGS / name for name in self.fragments))

    @cached_property
    def source(self) -> Path:
        package = "linux-source-" + self.series.replace("\\", "")

        def fetch(folder: Path) -> None:
            say(f"Fetching {package}")
            with debian.archive(self.suite, X86_64.debian) as archive:
                archive.unpack(folder / "package", [package], dependencies=False)
            run("tar", "-C", folder, "--strip-components=1", "--no-same-owner", "-xf",
                folder / f"package/usr/src/{package}.tar.xz")
            run("rm", "-r", folder / "package")

        return cached(debian.ROOT / f"{package}-{self.suite}", fetch)

    def fetch(self, root: Path) -> None:
        tree = root / "build"
        make = ["make", "-s", JOBS, "-C", str(self.source), f"O={tree}", *self.kbuild_variables]
        say(f"Building the kernel {self.name}, which takes some minutes")
        run(*make, "tinyconfig")
        with open(tree / ".config", "a") as config:
            config.writelines(f"{name}={value}\n" for name, value in self.wanted.items())
        run(*make, "olddefconfig")

        found = settings(tree / ".config")
        if unmet := [name for name, value in self.wanted.items() if found.get(name, "n") != value]:
            raise Failure(f"Kconfig did not take {', '.join(unmet)} for {self.name}. "
                          f"Add what they depend on to its fragment in {CONFIGS}.")
        run(*make, "all")
        run(*make, "modules_install", f"INSTALL_MOD_PATH={root}/usr")
        (root / "release").write_text((tree / "include/config/kernel.release").read_text().strip())

    @cached_property
    def root(self) -> Path:
        digest = hashlib.sha256(repr(sorted(self.wanted.items())).encode()).hexdigest()[:8]
        return cached(debian.ROOT / f"linux-{self.name}-{digest}", self.fetch)

    @property
    def headers(self) -> Path:
        return self.root / "build"

    @property
    def image(self) -> Path:
        return self.headers / "arch" / self.arch.kbuild / "boot" / IMAGES[self.arch]


class ClangKernel(BuiltKernel):
    """The guest's programs are still built by gcc."""

    @property
    def kbuild_variables(self) -> list[str]:
        return [f"ARCH={self.arch.kbuild}", f"LLVM=-{LLVM_VERSION}"]


CHECKING = BuiltKernel("6.12-checking", r"6\.12", "trixie", X86_64,
                       fragments=("tests.cfg", "checking.cfg"))
CFI = ClangKernel("6.12-arm64-cfi", r"6\.12", "trixie", ARM64, fragments=("tests.cfg", "cfi.cfg"))
TINY = BuiltKernel("6.12-tiny", r"6\.12", "trixie", X86_64, fragments=("tiny.cfg",))

# The tiny one lacks too much to run any test but those that name it.
FULL_KERNELS: dict[str, Kernel] = {**KERNELS, CHECKING.name: CHECKING, CFI.name: CFI}
# Only the tests that name one of these are run on it.
EXTRA_KERNELS = TINY, Kernel("5.10-arm64", r"5\.10", "bullseye", ARM64), \
    Kernel("5.10-armhf", r"5\.10", "bullseye", ARMHF)
EVERY_KERNEL: dict[str, Kernel] = {**FULL_KERNELS, **{each.name: each for each in EXTRA_KERNELS}}
