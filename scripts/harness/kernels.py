# SPDX-License-Identifier: MIT
"""The kernels that we test on, each with the compiler that built it and a sysroot."""
from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Iterable

from . import debian
from .host import Failure, cached, run, say


@dataclass(frozen=True)
class Arch:
    debian: str
    flavour: str
    kbuild: str
    triplet: str
    console: str
    qemu: str


# With a thread for each CPU, QEMU 7.2 can run a stale int3 after an x86 guest patches a tracepoint.
X86_64 = Arch("amd64", "amd64", "x86", "x86_64-linux-gnu", "ttyS0",
              "qemu-system-x86_64 -M q35 -cpu qemu64,+rdtscp -accel tcg,thread=single")
ARM64 = Arch("arm64", "arm64", "arm64", "aarch64-linux-gnu", "ttyAMA0",
             "qemu-system-aarch64 -M virt -cpu cortex-a53 -accel tcg,thread=multi")
ARMHF = Arch("armhf", "armmp", "arm", "arm-linux-gnueabihf", "ttyAMA0",
             "qemu-system-arm -M virt,highmem=off -cpu cortex-a15 -accel tcg,thread=multi")
# ... and its RISC-V firmware sometimes hangs when the second CPU wins the race to boot.
RISCV64 = Arch("riscv64", "riscv64", "riscv", "riscv64-linux-gnu", "ttyS0",
               "qemu-system-riscv64 -M virt -accel tcg,thread=single")

COMPILERS = {"bullseye": "gcc-10", "bookworm": "gcc-12", "trixie": "gcc-14"}
SYSROOT_PACKAGES = "busybox-static", "libc6-dev", "libnl-genl-3-dev", "libprotobuf-c-dev", \
    "zlib1g-dev", "libdw-dev", "libtraceevent-dev"


def is_program(file: Path) -> bool:
    if file.is_symlink() or not file.is_file() or ".so" in file.name:
        return False
    with file.open("rb") as contents:
        return bool(file.stat().st_mode & 0o100) and contents.read(4) == b"\x7fELF"


@dataclass(frozen=True)
class Kernel:
    name: str
    series: str  # a regular expression
    suite: str
    arch: Arch
    variant: str = ""
    boot_modules: tuple[str, ...] = "virtio_pci", "virtio_blk", "9pnet_virtio", "9p"

    @property
    def base_suite(self) -> str:
        return self.suite.removesuffix("-backports")

    def wrap_programs(self, tools: Path, folders: Iterable[Path]) -> None:
        """Makes them run with their own suite's libc, which this machine's may not match."""
        libraries = tools / "usr/lib/x86_64-linux-gnu"
        # modpost and objtool go by argv[0]. Bullseye's loader cannot set it, but its programs
        # run on any later libc.
        is_old = self.base_suite == "bullseye"
        for program in [file for folder in folders for file in folder.rglob("*")]:
            if not is_program(program) or (is_old and program.name in ("modpost", "objtool")):
                continue
            real = program.rename(f"{program}.elf")
            argv0 = "" if is_old else '--argv0 "$0"'
            program.write_text(f'#!/bin/sh\nPATH={tools}/usr/bin:$PATH\n'
                               f'exec {libraries}/ld-linux-x86-64.so.2 {argv0} '
                               f'--library-path {libraries} {real} "$@"\n')
            program.chmod(0o755)

    @cached_property
    def tools(self) -> Path:
        compiler = COMPILERS[self.base_suite]
        if self.arch != X86_64:
            compiler += f"-{self.arch.triplet}"
        return debian.tree("compiler", self.base_suite, self.arch.debian, [compiler, "libdw1"],
                           lambda root: self.wrap_programs(
                               root, [root / "usr/bin", *root.glob("usr/lib*/gcc*")]))

    def userland(self, label: str, *packages: str) -> Path:
        return debian.tree(label, self.base_suite, self.arch.debian,
                           [f"{package}:{self.arch.debian}" for package in packages])

    @cached_property
    def sysroot(self) -> Path:
        return self.userland("sysroot", *SYSROOT_PACKAGES)

    def newest_release(self, source: debian.Archive) -> str:
        pattern = rf"linux-headers-({self.series}\.\d+(-\d+|\+deb\d+){self.variant}-" \
            rf"{self.arch.flavour})"
        releases = [match[1] for name in source.names("linux-headers-")
                    if (match := re.fullmatch(pattern, name))]
        if not releases:
            raise Failure(f"Debian {self.suite} no longer has the kernel {self.name}. "
                          "Update KERNELS in scripts/harness/kernels.py.")
        return max(releases, key=lambda release: [int(n) for n in re.findall(r"\d+", release)])

    def packages(self, source: debian.Archive, release: str) -> list[str]:
        def for_guest(name: str) -> str:
            return f"linux-{name}-{release}:{self.arch.debian}"

        # Unqualified, the kbuild programs are this machine's.
        shared = set(re.findall(r"linux-(?:kbuild-[^:>\s]+|headers-[^:>\s]+-common(?:-rt)?)",
                                source.apt("apt-cache", "depends", for_guest("headers"))))
        parts = ["image"]
        if source.has(for_guest("modules")):
            has_unsigned = source.has(for_guest("binary-unsigned"))
            parts = ["modules", "base", "binary-unsigned" if has_unsigned else "binary"]
        return [*shared, *map(for_guest, ["headers", *parts])]

    def fetch(self, root: Path) -> None:
        tools = self.tools
        say(f"Fetching the kernel {self.name}")
        with debian.archive(self.suite, self.arch.debian) as source:
            release = self.newest_release(source)
            source.unpack(root, self.packages(source, release), dependencies=False)
        (root / "release").write_text(release)

        # Debian fixes where the headers are installed, and the prefix of the binutils.
        headers = root / f"usr/src/linux-headers-{release}"
        run("sed", "-i", "-E", rf"s,([ =])/usr/src/,\1{root}/usr/src/,g", headers / "Makefile")
        run("sed", "-i", "/^override CROSS_COMPILE =/d", headers / ".kernelvariables")
        self.wrap_programs(tools, root.glob("usr/lib/linux-kbuild-*"))
        run("depmod", "-b", root, release)

    @cached_property
    def root(self) -> Path:
        """The first use fixes the release. Delete this folder to move on."""
        return cached(debian.ROOT / f"linux-{self.name}", self.fetch)

    @property
    def release(self) -> str:
        return (self.root / "release").read_text()

    @property
    def headers(self) -> Path:
        return self.root / f"usr/src/linux-headers-{self.release}"

    @property
    def image(self) -> Path:
        return next(file for pattern in ("boot/vmlinu[xz]*", "usr/lib/modules/*/vmlinu[xz]*")
                    for file in self.root.glob(pattern) if file.is_file())

    @property
    def cross_prefix(self) -> str:
        return f"{self.tools}/usr/bin/{self.arch.triplet}-"

    @property
    def compiler(self) -> str:
        return self.cross_prefix + COMPILERS[self.base_suite]

    @property
    def kbuild_variables(self) -> list[str]:
        return [f"ARCH={self.arch.kbuild}", f"CROSS_COMPILE={self.cross_prefix}",
                f"CC={self.compiler}", "CONFIG_DEBUG_INFO_BTF_MODULES="]


KERNELS = {kernel.name: kernel for kernel in [
    Kernel("6.12", r"6\.12", "trixie", X86_64),
    Kernel("latest", r"\d+\.\d+", "trixie-backports", X86_64),
    Kernel("6.12-arm64", r"6\.12", "trixie", ARM64),
    Kernel("6.12-armhf", r"6\.12", "trixie", ARMHF),
    Kernel("5.10", r"5\.10", "bullseye", X86_64),
    Kernel("6.1", r"6\.1", "bookworm", X86_64),
    Kernel("6.12-rt", r"6\.12", "trixie", X86_64, "-rt"),
    Kernel("latest-arm64", r"\d+\.\d+", "trixie-backports", ARM64),
    Kernel("6.12-riscv64", r"6\.12", "trixie", RISCV64),
]}
DEFAULT_KERNEL = KERNELS["6.12"]
PLAIN_RUN = "6.12", "latest", "6.12-armhf"  # what scripts/test boots without --all
