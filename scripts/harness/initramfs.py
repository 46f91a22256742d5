# SPDX-License-Identifier: MIT
"""The guest's root: BusyBox, our programs, their libraries, and enough modules to reach 9p."""
from __future__ import annotations

import lzma
import stat
from pathlib import Path, PurePosixPath

from . import build
from .host import run
from .kernels import Kernel

# contents() adds the libraries that the collector is linked with.
LIBRARIES = "libc.so.6", "libpthread.so.0", "libutil.so.1", "libm.so.6", "libgcc_s.so.1", \
    "libdl.so.2", "libnss_files.so.2"
TEXT_FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n",
    "etc/group": "root:x:0:\nuser:x:1000:\nstaff:x:50:user\n",
}


def boot_modules(kernel: Kernel) -> dict[str, bytes]:
    """Returns the modules that `init` loads, under names that sort in the order of loading."""
    if not kernel.boot_modules:
        return {}
    listing = run("modprobe", "-d", kernel.root, "-S", kernel.release, "-C", "/dev/null", "-a",
                  "--show-depends", *kernel.boot_modules)
    paths = dict.fromkeys(Path(line.split()[1]) for line in listing.splitlines()
                          if line.startswith("insmod "))
    return {f"boot/{number:02}.ko": lzma.decompress(path.read_bytes()) if path.suffix == ".xz"
            else path.read_bytes() for number, path in enumerate(paths)}


def contents(kernel: Kernel) -> dict[str, bytes]:
    """Returns every file of the guest's root, by its path."""
    libraries = kernel.sysroot / "usr/lib" / kernel.arch.triplet
    paths = {
        "init": Path(__file__).with_name("init"),
        "bin/busybox": kernel.sysroot / "bin/busybox",
        **{f"bin/{script.name}": script for script in Path(__file__).with_name("bin").iterdir()},
        "ringside.ko": build.module(kernel),
        **{f"bin/{program.name}": program for program in build.programs(kernel)},
        **{f"lib/{name}": libraries / name for name in LIBRARIES if (libraries / name).exists()},
        **{f"lib/{library.name}": library
           for library in build.libraries_of(kernel, build.programs(kernel)[0])},
        **{f"{folder}/{loader.name}": loader for folder in ("lib", "lib64")
           for loader in libraries.glob("ld-linux*")},
    }
    return {**{name: path.read_bytes() for name, path in paths.items()},
            **{name: text.encode() for name, text in TEXT_FILES.items()}, **boot_modules(kernel)}


def cpio_entry(inode: int, name: str, mode: int, data: bytes = b"") -> bytes:
    def padded(part: bytes) -> bytes:
        return part + bytes(-len(part) % 4)

    fields = inode, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0
    header = "070701" + "".join(f"{field:08x}" for field in fields)
    return padded(f"{header}{name}\0".encode()) + padded(data)


def write(kernel: Kernel, path: Path) -> None:
    files = contents(kernel)
    folders = sorted({str(PurePosixPath(name).parent) for name in files} - {"."})
    entries = [*((name, stat.S_IFDIR | 0o755, b"") for name in folders),
               *((name, stat.S_IFREG | 0o755, data) for name, data in files.items()),
               ("TRAILER!!!", 0, b"")]
    path.write_bytes(b"".join(cpio_entry(inode, *entry) for inode, entry in enumerate(entries, 1)))
