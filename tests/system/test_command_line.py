# SPDX-License-Identifier: MIT
"""The subcommands and options, used rightly and wrongly."""
import json
import re

import pytest

from harness.built_kernels import FULL_KERNELS
from support import (ENDLESS, FIND_COLLECTOR, MS, STOP_COLLECTOR, described_tracks, is_whole,
                     numbers, renames)

pytestmark = pytest.mark.only("6.12", "6.12-armhf")


def attempt(guest, command):
    """Returns its exit status and its errors. It must print no result, and leave no file."""
    job = guest.run(f"{command} 2>errors >results && echo 0 || echo $?; ls >&2")
    assert job.err.split() == ["errors", "results"] and job.text("results") == ""
    return int(job.out), job.text("errors")


@pytest.mark.parametrize("command, status, words", [
    ("ringside", 2, ["Usage", "record"]),
    ("ringside recrod", 2, ["unknown subcommand", "'record'?"]),
    ("ringside record --outpt x", 2, ["unknown option '--outpt'", "--output?"]),
    ("ringside record -o", 2, ["-o needs a value"]),
    ("ringside record -e shed", 2, ["unknown event 'shed'", "'sched'?"]),
    ("ringside record -e sched_swich -- true", 125, ["'sched_switch'?"]),
    ("ringside record -e sched:sched_wakng", 1, ["'sched:sched_waking'"]),
    ("ringside record -e ''", 2, ["a name is missing"]),
    ("ringside record -d 10", 2, ["unit", "10s"]),
    ("ringside record -d 0s", 2, ["more than 0"]),
    ("ringside record -b 99999999999999999999T", 2, ["from 64 KiB to 1 GiB"]),
    ("ringside record -b 1k", 2, ["from 64 KiB to 1 GiB"]),
    ("ringside record -b lots", 2, ["not a size", "4M"]),
    ("ringside record --user user", 2, ["there is none"]),
    ("ringside record --user nobody2 -- true", 125, ["no user 'nobody2'"]),
    ("ringside record -o /missing/trace", 1, ["/missing/trace: No such file", "folder"]),
    ("ringside record -o /cache/trace --background", 1, ["Read-only file system", "-o -"]),
    ("ringside record -o /tmp", 1, ["Is a directory"]),
    ("ringside record -o /dev/full", 1, ["No space left"]),
    ("ringside record -e sys_raed", 2, ["unknown system call", "'sys_read'?"]),
    ("ringside record -e openat", 2, ["the system call 'sys_openat'?"]),
    ("ringside record -p firefox", 2, ["'firefox' is not a pid", "-p command"]),
    ("ringside record -p 4000000", 1, ["no process 4000000"]),
    ("ringside record -p command", 2, ["there is none"]),
    ("ringside record --flight 1k", 2, ["from 256 KiB to"]),
    ("ringside record --flight 1G", 1, ["a third of the available memory", "limit here"]),
    ("ringside record --flight 1M -o /cache/t", 1, ["Read-only file system"]),
    ("ringside record --trigger wakeup:5", 2, ["needs a time, with a unit"]),
    ("ringside record --trigger slow", 2, ["unknown --trigger", "wakeup:5ms"]),
    ("ringside record --trigger oom -o -", 1, ["numbered files"]),
    ("ringside record --after 1s", 2, ["there is none"]),
    ("ringside record --keep 3", 2, ["--rotate SIZE or --flight SIZE"]),
    ("ringside record --sync 0s", 2, ["at least 10ms"]),
    ("ringside record --sync 1s --flight 1M", 2, ["each snapshot is synced"]),
    ("ringside record --rotate 1M --flight 1M", 2, ["Choose one"]),
    ("ringside record --rotate 1M -o /missing/t", 1, ["No such file"]),
    ("ringside snapshot", 1, ["nothing is being recorded"]),
    ("ringside mark begin two words", 2, ["in quotes"]),
    ("ringside mark counter level high", 2, ["'high' is not a number"]),
    ("su user -c 'ringside mark instant x'", 1, ["Permission denied", "join the group"]),
    ("ringside stop", 1, ["nothing is being recorded"]),
    ("ringside status now", 2, ["takes no 'now'"]),
    ("su user -c 'ringside record'", 1, ["no permission", "sudo"]),
    ("su user -c 'ringside status'", 1, ["no permission"]),
    ("su user -c 'ringside stop'", 1, ["no permission"]),
    ("confine user ringside record", 1, ["no permission", "user namespace"]),
    ("confine pid ringside record", 1, ["pid namespace", "on the host"]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_mistake_is_explained(guest, command, status, words):
    found, errors = attempt(guest, command)
    assert found == status
    assert [word for word in words if word not in errors] == [], errors


def test_a_buffer_that_is_too_large_is_told_its_limit(guest, kernel):
    """Two CPUs share half of 768 MiB; on 32-bit ARM, two thirds of 240 MiB of vmalloc addresses."""
    limit = 64 if kernel.arch.debian == "armhf" else 128
    status, errors = attempt(guest, "ringside record -b 1G")
    assert status == 1 and "half the available memory" in errors
    assert f"limit here is now {limit} MiB" in errors


def test_without_the_module(guest):
    guest.run("rmmod ringside")
    for subcommand in "record", "status", "stop":
        status, errors = attempt(guest, f"ringside {subcommand}")
        assert status == 1 and "not loaded" in errors and "insmod" in errors
    events = json.loads(guest.run("ringside list --json; insmod /ringside.ko").out)
    assert {event["available"] for event in events} == {None}


def test_a_second_collector_of_one_file_is_told_who_is_recording(guest, load):
    job = guest.run("""
        ringside record --background
        pidof ringside
        ringside record 2>second || echo $?
        ringside status --json >status
        ringside status >text
        rmmod ringside 2>/dev/null || echo pinned >&2
        ringside stop
    """)
    pids, [status] = numbers(job.out)
    found = json.loads(job.text("status"))
    pid = found["pid"]
    assert pid in pids  # An earlier test's collector may not have been reaped yet.
    assert status == 1 and f"process {pid} is already recording" in job.text("second")
    assert not (job.folder / "trace.pftrace.old").exists()
    assert job.err.startswith("pinned\n") and "\nRecorded " in job.err
    assert (found["running"], found["buffer_bytes"]) == (True, 4 << 20)
    assert job.text("text").startswith(f"Process {pid} is recording.\nEvents: sched,irq,block,kmem")
    assert is_whole(load(job).path)


@pytest.mark.parametrize("command, status", [
    ("true", 0), ("sh -c 'exit 7'", 7), ("sh -c 'kill -9 $$'", 137), ("/etc", 126),
    ("no-such-program", 127)])
def test_the_exit_status_is_the_commands(guest, command, status):
    job = guest.run(f"ringside record -- {command} && echo 0 || echo $?")
    assert int(job.out) == status
    assert is_whole(job.folder / "trace.pftrace")


@pytest.mark.parametrize("signal", ["INT", "TERM", "HUP"])
def test_a_signal_ends_the_capture_whole(guest, signal):
    job = guest.run(f"""
        ringside record &
        await test -s trace.pftrace
        kill -{signal} $!
        wait $!
    """)
    assert is_whole(job.folder / "trace.pftrace")


def test_a_signal_reaches_the_command(guest):
    job = guest.run(f"""
        ringside record -- sh -c 'touch began; exec sleep {ENDLESS}' &
        await test -e began
        await in-state S $!
        kill $!
        wait $! || echo $?
    """)
    assert job.out == "143\n" and is_whole(job.folder / "trace.pftrace")


def test_the_duration_ends_the_capture_and_spares_the_command(counted_guest, load):
    job = counted_guest.run("""
        ringside record -d 0.3s -- sh -c '
            await grep -q Waiting log; timing mark late; exit 3' 2>log || echo $?
    """)
    trace = load(job)
    assert job.out.split()[1] == "3" and "Waiting for 'sh'" in job.text("log")
    assert 300 * MS <= trace.value("select trace_dur()") < 400 * MS
    assert renames(trace, "late") == []


def test_the_command_inherits_nothing_of_ours(guest):
    job = guest.run("""
        show='ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status
            cut -d" " -f19 /proc/$$/stat'
        sh -c "$show" >alone
        ringside record -- sh -c "$show" >recorded
        ringside record --user user -- sh -c 'id; echo $HOME $USER'
    """)
    assert job.text("recorded") == job.text("alone")
    assert job.out == "uid=1000(user) gid=1000(user) groups=50(staff),1000(user)\n/tmp user\n"


def test_background_returns_once_live_and_stop_once_whole(counted_guest, load):
    """If `stop` did not wait, the file would be copied while the collector is still stopped."""
    job = counted_guest.run(f"""
        output=$(ringside record --background 2>&1)
        timing mark first
        {FIND_COLLECTOR}
        {STOP_COLLECTOR}
        (sleep 1; kill -CONT $collector) &
        ringside stop
        cp trace.pftrace at_once.pftrace
    """)
    trace = load(job, "at_once.pftrace")
    assert is_whole(trace.path) and len(renames(trace, "first")) == 1


def test_an_earlier_file_is_kept(guest):
    job = guest.run("""
        echo first >real
        ln -s real link
        ringside record -o link -b 1G 2>/dev/null || ls real*
        SUDO_UID=1000 SUDO_GID=1000 ringside record -o link -d 1ms
        readlink link
        stat -c '%a %U' real
    """)
    assert job.out == "real\nreal\n600 user\n"
    assert job.text("real.old") == "first\n" and is_whole(job.folder / "real")


@pytest.mark.parametrize("options, chosen, left_out", [
    ("-e ' Sched , IRQ '", ["sched_switch", "softirq_exit"], ["block_rq_issue", "rss_stat"]),
    ("-e +alloc,-kmem", ["sched_switch", "kfree"], ["rss_stat"]),
    ("-e sched_switch -e oom_kill", ["sched_switch", "oom_kill", "task_rename"], ["sched_waking"]),
    ("-e block_rq_issue", ["block_rq_complete"], ["block_rq_insert"]),
    ("-e -sched_switch", ["sched_migrate_task"], ["sched_waking"])])
def test_choosing_events(guest, load, options, chosen, left_out):
    job = guest.run(f"ringside record {options} -b 5000KiB -- sleep 0.05; ringside status --json")
    status = json.loads(job.out)
    assert set(chosen) <= set(status["events"]) and not set(left_out) & set(status["events"])
    assert status["buffer_bytes"] == 8 << 20
    assert not set(left_out) & set(load(job).column("select distinct name from ftrace_event"))


def test_help_and_version(guest):
    assert re.fullmatch(r"ringside \d+\.\d+\.\d+\n", guest.run("ringside --version").out)
    for subcommand in "", "record", "stop", "snapshot", "status", "list", "mark":
        job = guest.run(f"ringside {subcommand} --help")
        assert job.out.startswith(f"Usage: ringside {subcommand}") and "Example" in job.out
        assert max(map(len, job.out.splitlines())) <= 100 and job.err == ""


def test_a_terminal_shows_progress_and_gets_no_trace(counted_guest):
    job = counted_guest.run("""
        pipe terminal ringside record -d 1200ms >progress
        pipe terminal ringside record -o - >refusal || echo $?
        ringside record -d 600ms
    """)
    assert job.text("progress").count("Recording for") == 3 and "Ctrl-C" in job.text("progress")
    assert job.out == "1\n" and "standard output is a terminal" in job.text("refusal")
    assert len(job.err.splitlines()) == 3


@pytest.mark.only(*FULL_KERNELS)
def test_list_has_every_event_that_this_kernel_can_give(guest, kernel):
    job = guest.run("""
        ringside list
        ringside list --json >json
        ls /sys/kernel/tracing/events/* >all
    """)
    events = json.loads(job.text("json"))
    absent = {event["name"] for event in events if not event["available"]}
    optional = {"block_io_start", "local_timer_entry", "local_timer_exit", "ipi_entry", "ipi_exit",
                "contention_begin", "contention_end", "tasklet_entry", "tasklet_exit", "vmalloc",
                "vfree"}
    has = set(job.text("all").split())
    if "reschedule_entry" in has:
        has |= {"ipi_entry", "ipi_exit"}
    if "alloc_vmap_area" in has:
        has |= {"vmalloc", "vfree"}
    assert absent == optional - has
    assert job.out.count("unavailable: this kernel has no tracepoint") == len(absent)
    assert all(f"  {event['name']} " in job.out for event in events)
    for name in absent:
        # The two contention events are all of the group `lock`, so the refusal names the group.
        refused = "lock" if name.startswith("contention") else name
        assert attempt(guest, f"ringside record -e {name}")[1].startswith(
            f"ringside: cannot record '{refused}': this kernel has no tracepoint")


@pytest.mark.only("6.12")
def test_print_knows_every_name_that_list_shows(guest, ringside, load):
    job = guest.run("""
        ringside list --json >list
        ringside record -e +alloc,+syscall,+fault,+workqueue,+signal,+power,+lock -- sh -c '
            taskset 1 timing switch 50 & taskset 2 calls signals 2; wait
            ringside mark instant hello; echo 0 >/sys/devices/system/cpu/cpu1/online
            echo 1 >/sys/devices/system/cpu/cpu1/online'
    """)
    path = job.folder / "trace.pftrace"
    for name in set(re.findall(r'"(?:name|group)": "(\w+)"', job.text("list"))):
        done = ringside("print", "-e", name, "--to", "1ns", path)
        assert "is called" not in done.err, name
    for name in "local_timer_entry local_timer_exit ipi_entry ipi_exit memory_totals " \
            "user_marker page_fault_end always".split():
        assert ringside("print", "-e", name, path).out, name

    # Perfetto's UI folds away a track that has neither a parent nor children.
    parents = {each["name"]: each["parent"] for each in described_tracks(path)}
    assert parents["Threads running"] == parents["Hotplug Cpu 1"] == "CPU activity"
    assert {name for name, parent in parents.items() if not parent} <= set(parents.values())
