# SPDX-License-Identifier: MIT
"""Builds the module, the collector and the workloads for a guest, by the project's own Makefile."""
from __future__ import annotations

import re
import shutil
from functools import lru_cache
from pathlib import Path

from .host import BUILD, JOBS, PROJECT, Failure, locked, run
from .kernels import Kernel


def copy_module_source(to: Path) -> None:
    """kbuild writes beside the source, so each kernel gets a copy of it."""
    sources = [PROJECT / "Makefile", PROJECT / "Kbuild", *PROJECT.glob("module/**/Makefile"),
               *PROJECT.glob("module/**/*.[ch]")]
    wanted = {to / source.relative_to(PROJECT): source for source in sources}
    for stale in set(to.glob("module/**/*.[ch]")) - set(wanted):
        if stale.name != "detected.h":
            stale.unlink()
    for copy, source in wanted.items():
        if source.name != "detected.h" and not (copy.exists() and
                                                copy.read_bytes() == source.read_bytes()):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)


def kbuild_variables(kernel: Kernel) -> list[str]:
    return [f"ARCH={kernel.arch.kbuild}", f"CROSS_COMPILE={kernel.cross_prefix}",
            f"CC={kernel.compiler}", "CONFIG_DEBUG_INFO_BTF_MODULES="]


def make_module(kernel: Kernel, folder: Path, *variables: str) -> str:
    """Builds a copy of the source in the folder. Any warning is a failure."""
    copy_module_source(folder)
    log = run("make", "-s", JOBS, "-C", folder, "module", f"KDIR={kernel.headers}",
              *kbuild_variables(kernel), "W=1", "KCFLAGS=-Werror", *variables)
    if re.search(r"warning(?!: pahole version)|error", log, re.I):
        raise Failure(f"the module does not build cleanly for {kernel.name}:\n{log}")
    return log


@lru_cache
def module(kernel: Kernel) -> Path:
    folder = BUILD / "modules" / kernel.name
    with locked(folder):
        make_module(kernel, folder)
        run(f"{kernel.cross_prefix}strip", "--strip-debug", "-o", folder / "stripped.ko",
            folder / "ringside.ko")
    return folder / "stripped.ko"


def check_with_sparse(kernel: Kernel) -> None:
    folder = BUILD / "modules" / kernel.name
    with locked(folder):
        make_module(kernel, folder, "C=2", "CF=-Wsparse-error")


def cross_variables(kernel: Kernel) -> list[str]:
    sysroot = kernel.sysroot
    return [f"CC={kernel.compiler} --sysroot={sysroot}",
            f"PKG_CONFIG=env PKG_CONFIG_SYSROOT_DIR={sysroot} "
            f"PKG_CONFIG_LIBDIR={sysroot}/usr/lib/{kernel.arch.triplet}/pkgconfig pkg-config"]


@lru_cache
def programs(kernel: Kernel) -> list[Path]:
    """The collector, and the workloads that the tests and the benchmark run."""
    folder = BUILD / "programs" / f"{kernel.base_suite}-{kernel.arch.debian}"
    with locked(folder):
        run("make", "-s", JOBS, "-C", PROJECT, "collector", "workloads", "WERROR=1",
            f"BUILD={folder.relative_to(PROJECT)}", *cross_variables(kernel))
    return [folder / "ringside", *sorted((folder / "workloads").iterdir())]
