# SPDX-License-Identifier: MIT
"""A QEMU guest that runs one shell script after another. It has no network and a time limit."""
from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from . import debian, initramfs
from .host import Failure
from .kernels import X86_64, Kernel

DISK_BYTES = 256 << 20
# Time limits only catch hangs. Callers give them for a quiet host, and each is multiplied by this.
OVERLOAD = 4
KERNEL_COMPLAINT = re.compile(
    r"WARNING:|BUG:|Oops|Kernel panic|UBSAN:|\bcut here\b|detected stall|blocked for more than")


@dataclass(frozen=True)
class Machine:
    kernel: Kernel
    cpus: int = 2
    memory_mib: int = 768
    arguments: str = ""
    counts_instructions: bool = False  # then a guest's nanosecond is one instruction
    time_limit: int = 4 * 3600  # a shared guest may serve all of a kernel's long runs

    def command(self, scratch: Path, work: Path, *init_arguments: str) -> list[str]:
        """Makes the disks in `scratch`. The guest sees `work` as /host."""
        kernel = self.kernel
        initramfs.write(kernel, scratch / "initramfs")
        with open(scratch / "disk", "wb") as disk:
            disk.truncate(DISK_BYTES)
        qemu = kernel.arch.qemu.split()
        if not shutil.which(qemu[0]):
            raise Failure(f"{qemu[0]} is missing. Run scripts/setup.")
        if self.counts_instructions:
            qemu[-1:] = "tcg", "-icount", "shift=0,sleep=off"
        shares = {"work": f"{work}", "cache": f"{debian.ROOT},readonly=on",
                  "modules": f"{kernel.root}/usr/lib/modules,readonly=on"}
        arguments = [f"console={kernel.arch.console} loglevel=5 panic=-1 panic_on_warn=1",
                     "oops=panic mitigations=off cryptomgr.notests",
                     "tsc=reliable" if kernel.arch == X86_64 else "", self.arguments,
                     "" if "kmemleak" in self.arguments else "kmemleak=off",
                     "--", *init_arguments]
        return ["timeout", "--foreground", str(self.time_limit), *qemu, "-nic", "none",
                "-nodefaults", "-display", "none", "-no-reboot", "-smp", str(self.cpus),
                "-m", str(self.memory_mib), "-chardev", "stdio,id=console,signal=off",
                "-serial", "chardev:console", "-kernel", str(kernel.image),
                "-initrd", f"{scratch}/initramfs", "-append", " ".join(arguments),
                "-drive", f"file={scratch}/disk,format=raw,if=none,id=disk",
                "-device", "virtio-blk-pci,drive=disk",
                *(word for tag, path in shares.items() for word in (
                    "-virtfs", f"local,mount_tag={tag},security_model=none,path={path}"))]


@dataclass(frozen=True)
class Job:
    """A finished script. The folder has the files that it left in its own."""
    folder: Path

    def text(self, name: str) -> str:
        return (self.folder / name).read_text(errors="surrogateescape")

    @property
    def out(self) -> str:
        return self.text(".out")

    @property
    def err(self) -> str:
        return self.text(".err")


def in_guest(tree: Path) -> str:
    """Where a guest sees one of debian.tree()'s folders."""
    return f"/cache/{tree.relative_to(debian.ROOT)}"


class Guest:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.scratch = Path(tempfile.mkdtemp(prefix="ringside-guest-"))
        self.work = self.scratch / "work"
        self.work.mkdir()
        self.job_count = 0
        self.is_sound = True  # no job has failed
        self.qemu: subprocess.Popen[bytes] | None = None
        try:
            command = machine.command(self.scratch, self.work)
            with open(self.scratch / "console", "wb") as console:
                self.qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=console,
                                             stderr=console, bufsize=0)
            self.wait_until((self.work / "ready").exists, 300, "boot")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Guest:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self.qemu:
            self.qemu.terminate()
            self.qemu.communicate()
            self.qemu = None
        shutil.rmtree(self.scratch, ignore_errors=True)

    @property
    def console(self) -> str:
        return (self.scratch / "console").read_text(errors="replace")

    def share(self, file: Path) -> str:
        """Returns the guest's path to a copy of the file."""
        folder = Path(tempfile.mkdtemp(dir=self.work))
        folder.chmod(0o755)
        shutil.copy(file, folder)
        return f"/host/{folder.name}/{file.name}"

    def wait_until(self, is_done: Callable[[], bool], seconds: float, what: str) -> None:
        deadline = time.monotonic() + seconds * OVERLOAD
        while not is_done():
            if not self.qemu or self.qemu.poll() is not None or time.monotonic() > deadline:
                raise Failure(f"the guest did not {what}. Its console:\n{self.console[-6000:]}")
            time.sleep(0.02)
        if complaint := KERNEL_COMPLAINT.search(self.console):
            raise Failure("the guest's kernel complained:\n"
                          + self.console[max(complaint.start() - 200, 0):][:6000])

    def run(self, script: str, seconds: float = 300) -> Job:
        """Runs it as root with `sh -e`, in an empty folder in memory. It must succeed."""
        self.job_count += 1
        was_sound, self.is_sound = self.is_sound, False
        job = Job(self.work / str(self.job_count))
        job.folder.mkdir()
        (job.folder / ".script").write_text(script + "\n", errors="surrogateescape")
        assert self.qemu and self.qemu.stdin
        self.qemu.stdin.write(f"{self.job_count}\n".encode())

        status = job.folder / ".status"
        self.wait_until(lambda: status.exists() and status.stat().st_size > 0, seconds,
                        f"finish this in {seconds * OVERLOAD} s:\n{script}\n")
        if int(job.text(".status")):
            raise Failure(f"this ended with status {job.text('.status')}{script}\n"
                          f"{job.out[-3000:]}{job.err[-3000:]}")
        self.is_sound = was_sound
        return job
