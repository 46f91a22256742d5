# SPDX-License-Identifier: MIT
"""A QEMU guest that runs one shell script after another. It has no network and a time limit."""
from __future__ import annotations

import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable

from . import debian, initramfs
from .host import Failure
from .kernels import X86_64, Kernel

DISK_BYTES = 256 << 20
# Time limits only catch hangs. Callers give them for a quiet host, and each is multiplied by this.
OVERLOAD = 4
# The kernel's own detectors of hangs go by the host's clock too. These are their usual limits.
KERNEL_TIME_LIMITS = {"rcupdate.rcu_cpu_stall_timeout": 21, "watchdog_thresh": 10,
                      "workqueue.watchdog_thresh": 30, "sysctl.kernel.hung_task_timeout_secs": 120}
KERNEL_COMPLAINT = re.compile(
    r"WARNING:|BUG:|Oops|Kernel panic|UBSAN:|\bcut here\b|detected stall|blocked for more than")


def x86_clock_arguments(counts_instructions: bool) -> str:
    """Keeps an x86 kernel from taking a stall of the host for a broken, or a slow, clock."""
    arguments = "tsc=reliable no_timer_check"
    if counts_instructions:
        return arguments
    # The guest reads the host's own TSC. Linux shows twice its rate in MHz as BogoMIPS.
    bogomips = re.findall(r"^bogomips\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)[0]
    return f"{arguments} tsc_early_khz={float(bogomips) * 500:.0f}"


@dataclass(frozen=True)
class Machine:
    """What to boot. A guest's clock is the host's, so a guest can stall for seconds at any point.

    With `counts_instructions`, a nanosecond is one instruction and idle time is skipped, so that
    times do not depend on the host. The exception is a wait for /dev/vda or for a 9p file, during
    which the clock races ahead."""
    kernel: Kernel
    cpus: int = 2
    memory_mib: int = 768
    arguments: str = ""
    counts_instructions: bool = False
    devices: tuple[str, ...] = ()  # each is the argument of a -device
    restarts: bool = False  # after a reset it boots again, with what was in its memory
    device_tree: Path | None = None  # in place of QEMU's own
    time_limit: int = 4 * 3600 * OVERLOAD  # a shared guest may serve all of a kernel's long runs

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
                     *(f"{name}={limit * OVERLOAD}" for name, limit in KERNEL_TIME_LIMITS.items()),
                     x86_clock_arguments(self.counts_instructions) if kernel.arch == X86_64 else "",
                     self.arguments,
                     "" if "kmemleak" in self.arguments else "kmemleak=off",
                     "--", *init_arguments]
        return ["timeout", "--foreground", "--kill-after=60", str(self.time_limit), *qemu,
                "-nic", "none",
                "-nodefaults", "-display", "none", "-smp", str(self.cpus),
                *(["-monitor", f"unix:{scratch}/monitor,server=on,wait=off"] if self.restarts
                  else ["-no-reboot"]),
                *(["-dtb", str(self.device_tree)] if self.device_tree else []),
                "-m", str(self.memory_mib), "-chardev", "stdio,id=console,signal=off",
                "-serial", "chardev:console", "-kernel", str(kernel.image),
                "-initrd", f"{scratch}/initramfs", "-append", " ".join(arguments),
                "-drive", f"file={scratch}/disk,format=raw,if=none,id=disk",
                "-device", "virtio-blk-pci,drive=disk",
                *(word for device in self.devices for word in ("-device", device)),
                *(word for tag, path in shares.items() for word in (
                    "-virtfs", f"local,mount_tag={tag},security_model=none,path={path}"))]


@dataclass(frozen=True)
class Job:
    """A finished script. `folder` has a copy of the files that it left in its working folder."""
    folder: Path

    def text(self, name: str) -> str:
        return (self.folder / name).read_text(errors="surrogateescape")

    @property
    def out(self) -> str:
        return self.text(".out")

    @property
    def err(self) -> str:
        return self.text(".err")

    def has_ended(self) -> bool:
        status = self.folder / ".status"
        return status.exists() and status.stat().st_size > 0

    def check(self) -> None:
        """Fails if the script has ended in a failure."""
        if self.has_ended() and int(self.text(".status")):
            raise Failure(f"this ended with status {self.text('.status')}{self.text('.script')}"
                          f"{self.out[-3000:]}{self.err[-3000:]}")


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
        self.forgiven = 0  # so much of the console has complaints that a test provoked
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

    def signal_if_counting(self, number: signal.Signals) -> None:
        """A guest that counts instructions is stopped between jobs, or it would spend a core on
        skipping its idle time. QEMU is the only child of our `timeout`."""
        if self.qemu and self.machine.counts_instructions:
            subprocess.run(["pkill", f"-{number.name}", "--parent", str(self.qemu.pid)])

    def close(self) -> None:
        self.signal_if_counting(signal.SIGCONT)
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

    def poll(self, is_done: Callable[[], bool], seconds: float, what: str) -> None:
        """Fails if the guest ends, or if it takes too long."""
        deadline = time.monotonic() + seconds * OVERLOAD
        while not is_done():
            if not self.qemu or self.qemu.poll() is not None or time.monotonic() > deadline:
                raise Failure(f"the guest did not {what}. Its console:\n{self.console[-6000:]}")
            time.sleep(0.02)

    def wait_until(self, is_done: Callable[[], bool], seconds: float, what: str) -> None:
        """Does poll(), and also fails if the kernel has complained."""
        self.poll(is_done, seconds, what)
        if complaint := KERNEL_COMPLAINT.search(self.console, self.forgiven):
            raise Failure("the guest's kernel complained:\n"
                          + self.console[max(complaint.start() - 200, 0):][:6000])

    def forgive(self) -> str:
        """Returns what is new on the console. No complaint in that will fail a job."""
        news = self.console[self.forgiven:]
        self.forgiven += len(news)
        return news

    def submit(self, script: str) -> Job:
        self.job_count += 1
        job = Job(self.work / str(self.job_count))
        job.folder.mkdir()
        (job.folder / ".script").write_text(script + "\n", errors="surrogateescape")
        assert self.qemu and self.qemu.stdin
        self.signal_if_counting(signal.SIGCONT)
        # If the guest has died, wait_until() says so, and shows its console.
        with suppress(BrokenPipeError):
            self.qemu.stdin.write(f"{self.job_count}\n".encode())
        return job

    def restart(self, script: str, reset_when: Callable[[], bool] | None = None) -> str:
        """Runs a script that resets the guest, or else resets it from outside once `reset_when`
        holds. Returns the console's news, when the guest has booted again."""
        ready = self.work / "ready"
        ready.unlink()
        job = self.submit(script)

        def unless_failed(is_done: Callable[[], bool]) -> bool:
            job.check()
            return is_done()

        with socket.socket(socket.AF_UNIX) as monitor:
            if reset_when:
                self.wait_until(partial(unless_failed, reset_when), 300,
                                f"get far enough in this:\n{script}\n")
                monitor.connect(str(self.scratch / "monitor"))
                monitor.sendall(b"system_reset\n")
            self.poll(partial(unless_failed, ready.exists), 300,
                      f"boot again after this:\n{script}\n")
        return self.forgive()

    def run(self, script: str, seconds: float = 300) -> Job:
        """Runs it as root with `sh -e`, in an empty folder in memory. It must succeed."""
        was_sound, self.is_sound = self.is_sound, False
        job = self.submit(script)
        self.wait_until(job.has_ended, seconds,
                        f"finish this in {seconds * OVERLOAD} s:\n{script}\n")
        self.signal_if_counting(signal.SIGSTOP)
        job.check()
        self.is_sound = was_sound
        return job
