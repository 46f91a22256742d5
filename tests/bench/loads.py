# SPDX-License-Identifier: MIT
"""What the tracers are measured on. load.c has the work itself."""
import tempfile
from collections import namedtuple
from pathlib import Path

from harness import debian
from harness.host import PROJECT, run

Load = namedtuple("Load", "name iterations tracepoints")

SCHED = "sched:sched_switch", "sched:sched_waking"
SYSCALL = "raw_syscalls:sys_enter", "raw_syscalls:sys_exit"
BLOCK = "block:block_rq_issue", "block:block_rq_complete"
KMEM = tuple(f"kmem:{name}" for name in (
    "kmalloc", "kfree", "kmem_cache_alloc", "kmem_cache_free", "mm_page_alloc", "mm_page_free"))
IRQ = "irq:irq_handler_entry", "irq:irq_handler_exit", "irq:softirq_entry", "irq:softirq_exit"

SWITCH = Load("switch", 12500, SCHED)
MIXED = Load("mixed", 200, SCHED + SYSCALL + BLOCK + KMEM + IRQ)
GCC = Load("gcc", 1, MIXED.tracepoints)
LOADS = [SWITCH, Load("syscall", 50000, SYSCALL), Load("kmem", 6000, KMEM),
         Load("block", 15000, BLOCK), MIXED, GCC]

# The files are those of the first release, so that the load does not change with the collector.
COMPILED_COMMIT = "139a10f"
COMPILED = "contents.c", "escape.c", "map.c"


def install_gcc(counter):
    """Leaves /bin/compile, which compiles some of the collector's source."""
    tree = debian.tree("gcc", counter.kernel.base_suite, "amd64", ["gcc", "libc6-dev"])
    [compiler] = tree.glob("usr/libexec/gcc/*/*/cc1")
    counter.install(tree, "/usr/bin/gcc", "/usr/bin/as", f"/{compiler.relative_to(tree)}")
    with tempfile.NamedTemporaryFile() as archive:
        run("git", "archive", "-o", archive.name, COMPILED_COMMIT, "collector/base", cwd=PROJECT)
        run("tar", "-rhf", archive.name, "-C", tree, "usr/include",
            *(folder.relative_to(tree) for folder in tree.glob("usr/lib/gcc/*/*/include")))
        counter.run(f"""
            tar -xf {counter.share(Path(archive.name))} -C /
            printf '#!/bin/sh -e\\ncd /collector/base\\n/usr/bin/gcc -O2 -D_GNU_SOURCE -I.. %s' \\
                '-c {" ".join(COMPILED)}' >/bin/compile
            chmod +x /bin/compile
        """)
