# SPDX-License-Identifier: MIT
"""A throw-away Debian system in a folder, in which packages are built and installed for real."""
from __future__ import annotations

import hashlib
import shutil
from pathlib import Path

from . import debian
from .host import cached, run, say
from .kernels import Kernel

PACKAGES = "build-essential", "git", "udev", "dkms", "debhelper", "dh-dkms", "pkg-config", \
    "libnl-genl-3-dev", "libprotobuf-c-dev", "protobuf-c-compiler", "zlib1g-dev", "libdw-dev",\
    "libbabeltrace2-dev", "libjansson-dev", "libtraceevent-dev", "libtracecmd-dev", "libtracefs-dev"

ENTER = """mount --rbind /dev "$1/dev" && mount --rbind /proc "$1/proc" &&
    exec chroot "$1" env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin sh -ec "$2" """


def tarball(kernel: Kernel) -> Path:
    packages = ",".join([*PACKAGES, f"linux-headers-{kernel.release}"])

    def fill(folder: Path) -> None:
        say(f"Making a Debian {kernel.suite} system")
        run("mmdebstrap", "--variant=essential", f"--include={packages}",
            "--dpkgopt=path-exclude=/usr/share/locale/*", kernel.suite, folder / "system.tar",
            f"deb [signed-by={debian.KEYRING}] {debian.mirror()} {kernel.suite} main")

    digest = hashlib.sha256(packages.encode()).hexdigest()[:8]
    return cached(debian.ROOT / f"system-{kernel.suite}-{digest}", fill) / "system.tar"


class DebianSystem:
    """It has the kernel's headers, and nothing of ringside."""

    def __init__(self, kernel: Kernel, root: Path) -> None:
        self.root = root
        root.mkdir()
        run("tar", "-C", root, "--no-same-owner", "--exclude=./dev/*",
            "--exclude=./usr/share/doc/*", "--exclude=./usr/share/man/*/*", "-xf", tarball(kernel))
        # By this, dkms knows which kernel is installed.
        shutil.copy(kernel.root / f"boot/config-{kernel.release}", root / "boot")

    def run(self, script: str) -> str:
        """As root of a user namespace, which has no network and cannot load a module."""
        return run("unshare", "--map-root-user", "--mount", "--net", "sh", "-c", ENTER, "-",
                   self.root, script)
