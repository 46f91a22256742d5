# SPDX-License-Identifier: MIT
"""The collector's libraries for musl, which Debian has only as source."""
from __future__ import annotations

from pathlib import Path

from . import debian
from .host import JOBS, cached, run, say

SUITE = "bookworm"
KERNEL_HEADERS = "linux", "asm-generic", "x86_64-linux-gnu/asm"


def build_libnl(source: Path, prefix: Path) -> None:
    run("./configure", "CC=musl-gcc", f"CFLAGS=-Os -isystem {prefix}/include", f"--prefix={prefix}",
        "--disable-shared", "--disable-cli", cwd=source)
    run("make", "-s", JOBS, "lib_LTLIBRARIES=lib/libnl-3.la lib/libnl-genl-3.la",
        "install-libLTLIBRARIES", "install-pkgconfigDATA", cwd=source)
    run("cp", "-r", source / "include/netlink", prefix / "include")


def build_protobuf_c(source: Path, prefix: Path) -> None:
    """Its library is one file. Its build system is for the compiler, which needs C++."""
    run("musl-gcc", "-Os", "-c", "protobuf-c/protobuf-c.c", cwd=source)
    run("ar", "rcs", prefix / "lib/libprotobuf-c.a", source / "protobuf-c.o")
    run("install", "-D", "-t", prefix / "include/protobuf-c", source / "protobuf-c/protobuf-c.h")
    (prefix / "lib/pkgconfig/libprotobuf-c.pc").write_text(
        "Name: libprotobuf-c\nDescription: for musl\nVersion: 1\n"
        f"Cflags: -I{prefix}/include\nLibs: -L{prefix}/lib -lprotobuf-c\n")


def fill(prefix: Path) -> None:
    say("Building libnl and protobuf-c for musl")
    (prefix / "include").mkdir()
    for folder in map(Path, KERNEL_HEADERS):
        (prefix / "include" / folder.name).symlink_to("/usr/include" / folder)
    with debian.archive(SUITE, "source") as archive:
        for package in "libnl3", "protobuf-c":
            archive.unpack_source(prefix / "source" / package, package)
    build_libnl(prefix / "source/libnl3", prefix)
    build_protobuf_c(prefix / "source/protobuf-c", prefix)
    run("rm", "-r", prefix / "source")


def variables() -> list[str]:
    """For our Makefile."""
    prefix = cached(debian.ROOT / f"musl-{SUITE}", fill)
    return ["CC=musl-gcc", f"PKG_CONFIG=env PKG_CONFIG_LIBDIR={prefix}/lib/pkgconfig pkg-config"]
