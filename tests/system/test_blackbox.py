# SPDX-License-Identifier: MIT
"""The black box, in guests that keep their memory through a reset."""
import json
import random
import re
import time

import pytest

from harness.guest import OVERLOAD
from harness.host import run
from harness.kernels import RISCV64, X86_64
from support import CHECKING, ENDLESS, MS, UNNAMED_THREADS, gaps, is_whole, requests, slices

RESETTING = "6.12", "5.10", "6.12-arm64", "5.10-arm64", "6.12-armhf", "5.10-armhf", "latest", \
    "6.12-rt", CHECKING
X86_ADDRESS = 0x20000000
# Where QEMU's machines have their memory, and how far into it the two reserved regions are.
ARM_MEMORY, RISCV_MEMORY = 0x40000000, 0x80000000
OUR_OFFSET, OTHER_OFFSET = 640 << 20, 644 << 20


def device_tree(kernel, path):
    """QEMU's own, with a node for us and one for another driver."""
    run(*kernel.arch.qemu.split(), "-nic", "none", "-display", "none", "-smp", "2", "-m", "768",
        "-machine", f"dumpdtb={path}")
    run("fdtput", "-p", path, "/reserved-memory", "ranges")
    for cells in "#address-cells", "#size-cells":
        run("fdtput", path, "/reserved-memory", cells, "2")
    memory = RISCV_MEMORY if kernel.arch == RISCV64 else ARM_MEMORY
    for name, address, driver in (("blackbox", memory + OUR_OFFSET, "ringside,blackbox"),
                                  ("firmware", memory + OTHER_OFFSET, "acme,firmware")):
        node = f"/reserved-memory/{name}@{address:x}"
        run("fdtput", "-p", "-tx", path, node, "reg", "0", f"{address:x}", "0", "100000")
        run("fdtput", "-ts", path, node, "compatible", driver)
        run("fdtput", path, node, "no-map")
    return path


@pytest.fixture
def board(boot, kernel, tmp_path):
    """A guest with 1 MiB for the black box. Its `insmod` loads the module with that."""
    settings = dict(private=True, restarts=True, devices=("i6300esb",))
    if kernel.arch == X86_64:
        guest = boot(arguments=f"memmap=1M${X86_ADDRESS:#x}", **settings)
        guest.insmod = f"insmod /ringside.ko blackbox=1M@{X86_ADDRESS:#x}"
    else:
        guest = boot(device_tree=device_tree(kernel, tmp_path / "dtb"), **settings)
        guest.insmod = "insmod /ringside.ko blackbox=blackbox"
    guest.run("rmmod ringside")
    yield guest
    if guest.is_sound:
        guest.run("test -d /sys/module/ringside || insmod /ringside.ko")


def threads_of_last_events(found, trace):
    """Returns the tids that each CPU's last event mentions. A thread's name is stored after the
    event, so a reset can come between the two."""
    times = ", ".join(str(cpu["last_ts"]) for cpu in found["cpus"])
    return set(trace.column(f"""select int_value from ftrace_event join args using (arg_set_id)
        where ts in ({times}) and key in ('pid', 'next_pid')"""))


@pytest.fixture
def recovered(opened):
    """recovered(job) gives what `recover --json >found` said, and the trace."""
    def open_crash(job, name="crash.pftrace"):
        found = json.loads(job.text("found"))
        assert is_whole(job.folder / name) and found["damaged_blocks"] == 0
        # Only a CPU that kept less than another has a gap, and only at the start.
        whole_since = found["end_ts"] - found["window_ns"]
        trace = opened(job.folder / name, found["start_ts"] < whole_since)
        assert all(gap.ts + gap.dur <= whole_since for gap in gaps(trace))
        unnamed = {thread.tid for thread in trace.rows(UNNAMED_THREADS)}
        if found["ending"] == "reset":
            unnamed -= threads_of_last_events(found, trace)
        assert not unnamed
        return found, trace

    return open_crash


def until_the_last_words(board, gadget, file, text):
    """pumpd is born, both rings turn over, a driver works, and pumpd writes `text` to `file`."""
    return f"""
        {gadget(board)}
        cat /proc/sys/kernel/random/boot_id >/host/boot_id
        mkfifo cue
        exec 3<>cue
        taskset 2 resets last-words {file} '{text}' <&3 >/host/last_words &
        await grep -qx pumpd /proc/$!/comm
        {board.insmod} blackbox_events=+workqueue,+sys_write
        for cpu in 1 2; do taskset $cpu timing switch 8000; done
        disk stretch /dev/vda 9 1
        echo queue-work 1 >/dev/gadget
        echo await 0 >/dev/gadget
    """


def assert_is_whole_in_itself(board, found, trace):
    pid, boottime, realtime = map(int, (board.work / "last_words").read_text().split())
    [marker] = slices(trace, "name = 'last words'")
    assert (marker.thread, marker.pid) == ("pumpd", pid) and boottime < marker.ts <= found["end_ts"]
    assert found["boot_id"] == (board.work / "boot_id").read_text().strip()
    wall = trace.value(f"select to_realtime({boottime})")
    assert -MS < realtime - wall < marker.ts - boottime + MS
    assert [request.sector for request in requests(trace, "vda")] == [9 * 64]
    assert slices(trace, "name glob 'gadget_work*'")
    assert trace.value("select count(*) from slice where name glob 'IRQ (virtio*'")
    # The rings have turned over: this renamed itself as it began.
    assert trace.value("select count(*) from ftrace_event where name = 'task_rename' and "
                       "extract_arg(arg_set_id, 'newcomm') = 'switcher' and cpu = 1") == 0


@pytest.mark.only(*RESETTING)
@pytest.mark.kernels("6.12", "6.12-armhf")
def test_a_panic_a_watchdog_and_a_reset_from_outside(board, gadget, recovered, ringside):
    def recover():
        return board.run(f"""
            {board.insmod}
            ringside recover -o - 2>text >/dev/null
            ringside recover --json >found
            ringside recover || [ $? = 3 ]
            rmmod ringside
        """)

    board.restart(until_the_last_words(board, gadget, "/proc/sysrq-trigger", "c") + """
        echo >&3
        wait
    """)
    job = recover()
    found, trace = recovered(job)
    assert_is_whole_in_itself(board, found, trace)
    [panic] = slices(trace, "name = 'panic'", "message", "stack")
    assert (panic.thread, panic.message) == ("pumpd", "sysrq triggered crash")
    assert panic.stack.startswith("sysrq_handle_crash+")
    # ARM's unwinder cannot go on from a function whose last instruction is its call of panic().
    assert "vfs_write" in panic.stack or board.machine.kernel.arch.debian == "armhf"
    assert (found["ending"], found["crash"]["cpu"]) == ("panic", 1)
    assert "which ended in a panic" in job.text("text")

    spin = until_the_last_words(board, gadget, "/dev/gadget", f"mask-interrupts {1 << 20}")
    board.restart(spin + f"""
        resets watchdog {2 * OVERLOAD}
        taskset 1 sh -c 'echo >&3; while sleep 0.2; do :; done'
    """)
    job = recover()
    found, trace = recovered(job)
    assert_is_whole_in_itself(board, found, trace)
    cpu = found["cpus"][1]
    assert (found["ending"], found["crash"]) == ("reset", None)
    assert (cpu["thread"], cpu["priority"], cpu["inside"]) \
        == ("pumpd", "FIFO 50", ["sys_write on /dev/gadget"])
    assert re.search(r"CPU 1 fell silent .* before the others, in pumpd \(FIFO 50\), "
                     r"inside sys_write on /dev/gadget\.", job.text("text"))
    assert "pumpd" in ringside("explain", job.folder / "crash.pftrace", "--pid", "pumpd").out

    (board.work / "said").touch()
    board.restart(until_the_last_words(board, gadget, "/host/said", "done") + """
        echo >&3
        sleep 9999
    """, lambda: (board.work / "said").stat().st_size > 0)
    job = recover()
    found, trace = recovered(job)
    assert_is_whole_in_itself(board, found, trace)
    assert found["ending"] == "reset" and "ended without a shutdown" in job.text("text")


def test_nothing_after_a_cold_start_or_a_shutdown_and_no_crash_is_overwritten(board, opened):
    nothing = "ringside recover -o none || [ $? = 3 ]; test ! -e none"
    board.restart(f"{board.insmod}; {nothing}; reboot -f")
    board.run(f"{board.insmod}; {nothing}; rmmod ringside")
    for name in "first", "second", "third":
        board.restart(f"""
            {board.insmod}
            echo 'I|1|{name}' >/dev/ringside-marker
            echo c >/proc/sysrq-trigger
        """)
    job = board.run(f"""
        {board.insmod}
        ringside doctor >doctor || echo problem
        ringside recover -o /no/such/folder/crash || echo failed
        mkdir full
        mount -t tmpfs -o size=4k none full
        ringside recover -o full/crash || echo failed
        umount full
        ringside status --json >held
        ringside recover --keep 5 >/dev/null
        ringside status --json >saved
        {nothing}
    """)
    held, saved = (json.loads(job.text(name))["blackbox"] for name in ("held", "saved"))
    assert job.out.split() == ["problem", "failed", "failed"]
    assert "has stopped" in job.text("doctor")
    assert (held["crashes"], held["window_ns"]) == (2, None)
    assert saved["crashes"] == 0 and saved["window_ns"] > 0
    for number, name in enumerate(["first", "second"], 1):
        trace = opened(job.folder / f"crash.{number:04}.pftrace")
        assert trace.column("select name from slice where name in ('first', 'second', 'third')") \
            == [name]


@pytest.mark.only("6.12", "5.10", "latest", "6.12-arm64", "6.12-armhf", "6.12-rt")
def test_an_oops_is_recovered_without_a_reboot(boot, gadget, recovered):
    guest = boot(private=True)
    guest.run(f"""
        rmmod ringside
        insmod /ringside.ko blackbox=1M
        {gadget(guest)}
        echo 0 >/proc/sys/kernel/panic_on_oops
        echo 0 >/proc/sys/kernel/panic_on_warn
        echo 'pump: about to fail' >/dev/kmsg
    """)
    oops = guest.submit(
        "sh -c 'echo oops 8 >/dev/gadget' || echo 'I|1|later' >/dev/ringside-marker")
    guest.poll((oops.folder / ".status").exists, 60, "survive the oops")
    assert "gadget_oops" in guest.forgive()
    found, trace = recovered(guest.run("""
        ringside recover --json >found
        status-has '"crashes": 0'
    """))
    [oops] = slices(trace, "name = 'oops'", "stack")
    assert found["ending"] == "oops" and oops.thread == "sh"
    assert re.match(r"gadget_oops\+\S+ \[gadget\]\n", oops.stack) and "vfs_write" in oops.stack
    assert slices(trace, "name = 'later'") == []


@pytest.mark.only("6.12", "5.10", "latest", "6.12-armhf")
def test_a_panic_prints_a_box_that_is_in_ordinary_memory(boot):
    guest = boot(private=True, restarts=True)
    console = guest.restart("""
        rmmod ringside
        insmod /ringside.ko blackbox=1M blackbox_events=sched,marker
        echo | taskset 2 resets last-words /proc/sysrq-trigger c
    """)
    guest.run("insmod /ringside.ko")
    first, second = re.split(r"ringside: the last events of CPU \d", console)[1:]
    assert len(re.findall(r"-\d+\.\d{6} \S.*/\d+ \w+", first)) in range(1, 26)
    assert re.search(r"-\d+\.\d{6} pumpd/\d+ user_marker .*last words", second)


def test_the_kernels_log_is_there(board, recovered, ringside):
    board.restart(f"""
        {board.insmod}
        echo '<2>pump: pressure is low' >/dev/kmsg
        echo c >/proc/sysrq-trigger
    """)
    job = board.run(f"{board.insmod}; ringside recover --json >found")
    recovered(job)
    assert ringside("print", job.folder / "crash.pftrace").out.count("pump: pressure is low") == 1


@pytest.mark.only("6.12", "5.10", "6.12-arm64", "5.10-arm64", "6.12-armhf", "5.10-armhf")
@pytest.mark.kernels("6.12", "6.12-armhf")
def test_memory_that_is_not_ours_is_refused(board, kernel):
    refusals = {"1M@1": "a multiple of", "4k": "must have from 256k", "1M@nowhere": "must be SIZE@",
                "nameless": "has no node", "250M blackbox_events=nonsense": "unknown event"}
    if kernel.arch == X86_64:
        refusals |= {"1M@0x10000000": "the kernel uses the memory",
                     f"2M@{X86_ADDRESS:#x}": "the kernel uses the memory",
                     "1M@0xfec00000": "a driver or the firmware has"}
    else:
        refusals |= {"1M@0x50000000": "the kernel uses the memory", "firmware": "another driver's",
                     f"1M@{ARM_MEMORY + OTHER_OFFSET:#x}": "another driver's",
                     "1M@0x9000000": "a driver or the firmware has"}
    for parameter, reason in refusals.items():
        assert reason in board.run(f"""
            dmesg -c >/dev/null
            insmod /ringside.ko blackbox={parameter} || dmesg
        """).out, parameter
    assert "it holds the last" in board.run(f"{board.insmod}; ringside doctor").out


def test_numbered_markers_are_whole_up_to_a_reset_at_any_instant(board, sized, recovered):
    chance, log = random.Random(18), board.work / "count"
    for _ in range(sized(100, 2)):
        log.write_bytes(b"")
        least, delay = chance.randrange(1, 3000), chance.random() / 10

        def is_time():
            if log.stat().st_size < least:
                return False
            time.sleep(delay)
            return True

        board.restart(f"""
            {board.insmod}
            timing switch {ENDLESS} &
            while :; do disk stretch /dev/vda 0 50; done &
            resets count /host/count
        """, is_time)
        job = board.run(f"{board.insmod}; ringside recover --json >found; rmmod ringside")
        found, trace = recovered(job)
        serials = trace.column(f"""select cast(substr(name, 2) as int) from slice where name glob
            'm[0-9]*' and ts >= {found["end_ts"] - found["window_ns"]} order by ts""")
        newest = trace.value("select max(cast(substr(name, 2) as int)) from slice "
                             "where name glob 'm[0-9]*'")
        assert serials == list(range(newest + 1 - len(serials), newest + 1))
        assert log.stat().st_size - 1 <= newest < log.stat().st_size + 20
