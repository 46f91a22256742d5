# SPDX-License-Identifier: MIT
"""Builds the module, the collector and the workloads for a guest, by the project's own Makefile."""
from __future__ import annotations

import re
import shutil
from functools import lru_cache
from pathlib import Path

from . import musl
from .host import BUILD, JOBS, PROJECT, Failure, locked, run
from .kernels import Kernel

WITHOUT_OPTIONAL = ["WITH_ZLIB=no", "WITH_LIBDW=no", "WITH_BABELTRACE=no", "WITH_JANSSON=no",
                    "WITH_TRACEEVENT=no"]


def copy_module_source(to: Path) -> None:
    """kbuild writes beside the source, so each kernel gets a copy of it."""
    sources = [PROJECT / "Makefile", PROJECT / "Kbuild", *PROJECT.glob("module/**/Makefile"),
               *PROJECT.glob("module/**/*.[ch]"), *PROJECT.glob("module/**/*.awk")]
    wanted = {to / source.relative_to(PROJECT): source for source in sources}
    for stale in set(to.glob("module/**/*.[ch]")) - set(wanted):
        if stale.name != "detected.h":
            stale.unlink()
    for copy, source in wanted.items():
        if source.name != "detected.h" and not (copy.exists() and
                                                copy.read_bytes() == source.read_bytes()):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)


def make_module(kernel: Kernel, folder: Path, *variables: str) -> str:
    """Builds a copy of the source in the folder. Any warning is a failure."""
    copy_module_source(folder)
    log = run("make", "-s", JOBS, "-C", folder, "module", f"KDIR={kernel.headers}",
              *kernel.kbuild_variables, "W=1", "KCFLAGS=-Werror", *variables)
    if re.search(r"warning(?!: pahole version)|error", log, re.I):
        raise Failure(f"the module does not build cleanly for {kernel.name}:\n{log}")
    return log


@lru_cache
def module(kernel: Kernel) -> Path:
    folder = BUILD / "modules" / kernel.name
    with locked(folder):
        make_module(kernel, folder)
        # On RISC-V, the compiler's labels would be most of what is left.
        run(f"{kernel.cross_prefix}strip", "--strip-debug", "--discard-locals", "-o",
            folder / "stripped.ko", folder / "ringside.ko")
    return folder / "stripped.ko"


@lru_cache
def gadget(kernel: Kernel) -> Path:
    """The driver in tests/driver."""
    folder = BUILD / "drivers" / kernel.name
    with locked(folder):
        shutil.copytree(PROJECT / "tests/driver", folder, dirs_exist_ok=True)
        run("make", "-s", JOBS, "-C", kernel.headers, f"M={folder}", "modules",
            *kernel.kbuild_variables, "KCFLAGS=-Werror")
    return folder / "gadget.ko"


def check_with_sparse(kernel: Kernel) -> None:
    folder = BUILD / "modules" / kernel.name
    with locked(folder):
        make_module(kernel, folder, "C=2", "CF=-Wsparse-error")


def cross_variables(kernel: Kernel) -> list[str]:
    sysroot = kernel.sysroot
    return [f"CC={kernel.compiler} --sysroot={sysroot}",
            f"PKG_CONFIG=env PKG_CONFIG_SYSROOT_DIR={sysroot} "
            f"PKG_CONFIG_LIBDIR={sysroot}/usr/lib/{kernel.arch.triplet}/pkgconfig pkg-config"]


def label_of(kernel: Kernel) -> str:
    return f"{kernel.base_suite}-{kernel.arch.debian}"


def make_programs(label: str, *arguments: str) -> Path:
    """Returns the build folder, of which each label has its own."""
    folder = BUILD / "programs" / label
    with locked(folder):
        run("make", "-s", JOBS, "-C", PROJECT, "WERROR=1", f"BUILD={folder.relative_to(PROJECT)}",
            *arguments)
    return folder


@lru_cache
def programs(kernel: Kernel) -> list[Path]:
    """The collector, and the workloads that the tests and the benchmark run."""
    folder = make_programs(label_of(kernel), "collector", "workloads", *cross_variables(kernel))
    collector = folder / "stripped/ringside"
    with locked(folder):
        # Debugging information would crowd the smallest guest out of its memory.
        collector.parent.mkdir(exist_ok=True)
        run(f"{kernel.cross_prefix}strip", "--strip-debug", "-o", f"{collector}.new",
            folder / "ringside")
        collector.with_suffix(".new").replace(collector)
    return [collector, *sorted((folder / "workloads").iterdir())]


def checked_programs(*targets: str) -> Path:
    """For this machine, under the sanitizers. Its collector is only ever given files to read.
    Nothing is inlined, so that the fuzzers' coverage shows every function."""
    return make_programs("checked", *targets, "CC=clang", "CFLAGS=-O1 -g -fno-sanitize-recover=all "
                         "-fno-inline -fsanitize=address,undefined,fuzzer-no-link")


def static_collector(kernel: Kernel) -> Path:
    """With the glibc of the kernel's sysroot."""
    return make_programs(f"{label_of(kernel)}-static", "collector",
                         "STATIC=yes", *cross_variables(kernel)) / "ringside"


def musl_collector() -> Path:
    return make_programs("musl", "collector", "STATIC=yes", *WITHOUT_OPTIONAL,
                         *musl.variables()) / "ringside"


def minimal_collector(kernel: Kernel) -> Path:
    return make_programs(f"{label_of(kernel)}-minimal", "collector",
                         *WITHOUT_OPTIONAL, *cross_variables(kernel)) / "ringside"


@lru_cache
def libraries_of(kernel: Kernel, program: Path) -> set[Path]:
    """All that it loads, libc aside."""
    found: set[Path] = set()
    names = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", program))
    # The collector loads this one by its name, when it needs it.
    if program.name == "ringside" and b"libdw.so.1\0" in program.read_bytes():
        names.append("libdw.so.1")
    for name in names:
        if not name.startswith(("libc.so", "ld-linux")):
            library = kernel.sysroot / "usr/lib" / kernel.arch.triplet / name
            found |= {library, *libraries_of(kernel, library)}
    return found
