# SPDX-License-Identifier: MIT
"""Other tracers, from Debian's packages, for a guest to compare ours with."""
from __future__ import annotations

import shutil
from pathlib import Path

from . import debian
from .built_kernels import CHECKING
from .guest import in_guest
from .host import JOBS, cached, run, say
from .kernels import Kernel

PACKAGES = "trace-cmd", "linux-perf", "lttng-tools", "kmod", "busybox-static"
LTTNG_PROBES = "sched", "irq", "block", "kmem", "signal", "workqueue", "statedump"
MOUNT_POINTS = "dev", "proc", "sys", "tmp", "run", "usr/lib/modules", "ours"


def prepare_root(root: Path) -> None:
    for folder in *MOUNT_POINTS, "var", "etc":
        (root / folder).mkdir(parents=True, exist_ok=True)
    shutil.rmtree(root / "var/run", ignore_errors=True)
    (root / "var/run").symlink_to("../run")
    (root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    if not (root / "bin/sh").exists():
        (root / "bin/sh").symlink_to("busybox")


def userland(kernel: Kernel) -> Path:
    return debian.tree("peers", kernel.base_suite, kernel.arch.debian,
                       [f"{package}:{kernel.arch.debian}" for package in PACKAGES], prepare_root)


def lttng_modules(kernel: Kernel) -> Path:
    """Returns a folder like /lib/modules."""
    def build(folder: Path) -> None:
        say(f"Building LTTng's modules for {kernel.name}, which takes some minutes")
        with debian.archive(kernel.suite, kernel.arch.debian) as archive:
            archive.unpack(folder / "package", ["lttng-modules-dkms"], dependencies=False)
        [source] = folder.glob("package/usr/src/lttng-modules-*")
        # Of the others, some no longer build for this kernel.
        with open(source / "src/probes/Kbuild", "a") as kbuild:
            kbuild.write("obj-m := $(filter-out lttng-probe-%,$(obj-m)) "
                         f"$(patsubst %,lttng-probe-%.o,{' '.join(LTTNG_PROBES)})\n")
        # Its kmem probe includes ../../mm/slab.h, which only the kernel's source has.
        (source.parent / "mm").mkdir(exist_ok=True)
        slab = shutil.copy(CHECKING.source / "mm/slab.h", source.parent / "mm")
        run("make", "-s", JOBS, "-C", source, f"KERNELDIR={kernel.headers}",
            f"kmem_dep={slab}",
            *kernel.kbuild_variables, "KCFLAGS=-g0", "modules")
        installed = folder / "lib/modules" / kernel.release
        installed.mkdir(parents=True)
        for module in source.rglob("*.ko"):
            shutil.copy(module, installed)
        # LTTng's daemon gives up on the empty indexes that depmod would otherwise leave.
        (installed / "modules.builtin").touch()
        run("depmod", "-b", folder, kernel.release)
        (installed / "modules.builtin.alias.bin").unlink(missing_ok=True)
        shutil.rmtree(folder / "package")

    return cached(debian.ROOT / f"lttng-{kernel.release}", build) / "lib/modules"


def set_up(kernel: Kernel, with_lttng: bool = False) -> str:
    """Shell after which `peer COMMAND` runs one in this guest's /tmp, with our programs too."""
    root = in_guest(userland(kernel))
    modules = f"mount --bind {in_guest(lttng_modules(kernel))} {root}/usr/lib/modules" \
        if with_lttng else ""
    return f"""
        for folder in dev proc sys tmp; do mount --rbind /$folder {root}/$folder; done
        mount --bind /bin {root}/ours
        mount -t tmpfs none {root}/run
        {modules}
        echo '#!/bin/sh
            HOME=/tmp PATH=/ours:/usr/bin:/usr/sbin exec chroot {root} \\
                /bin/sh -c '"'"'cd $0 && exec "$@"'"'"' $PWD "$@"' >/bin/peer
        chmod +x /bin/peer
    """
