# SPDX-License-Identifier: MIT
"""The flight recorder: its window, its snapshots and its triggers."""
import re

import pytest

from support import (CHECKING, ENDLESS, FIND_COLLECTOR, MIB, MS, STOP_COLLECTOR, UNNAMED_THREADS,
                     counts, end_time, is_whole, most_counting_cpus, numbers, open_slices, renames,
                     requests, slices)

pytestmark = pytest.mark.only("6.12", "6.12-armhf")


def files(job):
    return sorted(path.name for path in job.folder.glob("*.pftrace"))


def fired(trace):
    return trace.rows("""select name, ts, extract_arg(arg_set_id, 'debug.latency_ns') as latency,
        extract_arg(arg_set_id, 'debug.thread') as thread from slice where category = 'trigger'
        order by ts""")


def test_the_window_survives_many_turns_with_its_names(boot, kernel, load, sized):
    """A call and its return take 24 bytes. A second CPU is isolated, so that one block of its ring
    lasts through all the turns. The guest counts instructions, because the mark `after` must come
    within --after."""
    if most_counting_cpus(kernel) == 2:
        guest, quiet_cpu = boot(private=True, counts_instructions=True, arguments="isolcpus=1"), 1
    else:
        guest, quiet_cpu = boot(cpus=1, counts_instructions=True), 0
    job = guest.run(f"""
        sleep {ENDLESS} & older=$!
        ringside record --flight 256k -e sched,marker,sys_getppid --trigger marker:m0 \\
            --after 500ms 2>log &
        await sh -c 'ringside status | grep -q "is recording into memory"'
        taskset {1 << quiet_cpu} sh -c 'exec timing sleep 1 100000' & old=$!
        await in-state S $old sleeper
        tasks brief 20 >/dev/null
        # These must be gone before the window begins, and RCU frees them only after a grace period.
        sleep 1
        calls count {sized(100, 4) * (256 << 10) // 24}
        ls >listing
        tasks brief 2 >/dev/null
        timing mark before
        markers serial 1 0
        taskset {1 << quiet_cpu} timing mark after
        await grep -q Wrote log
        ringside stop
        ringside status --json >status
        kill $old $older
        wait
        echo $old
    """, 900)
    assert "pftrace" not in job.text("listing")
    assert files(job) == ["trace.0001.pftrace", "trace.pftrace"]
    assert [cpu["lost"] for cpu in counts(job).values()] == [0] * guest.machine.cpus
    trace = load(job, "trace.0001.pftrace")
    [trigger], [before], [after] = fired(trace), renames(trace, "before"), renames(trace, "after")
    assert trigger.name == "trigger marker:m0" and before.ts < trigger.ts < after.ts
    assert is_whole(trace.path) and 500 * MS <= end_time(trace.path) - trigger.ts < 600 * MS
    assert 5000 < len(slices(trace, "name = 'sys_getppid'")) < (256 << 10) // 24 + 300
    assert trace.rows(UNNAMED_THREADS) == [] and open_slices(trace) == []
    assert trace.value("select count(*) from thread where name glob '[pt][0-9]*'") == 6
    assert trace.rows(f"""select thread.name, cmdline from thread join process using (upid)
        where tid = {numbers(job.out)[-1][0]}""") == [("sleeper", "timing sleep 1 100000")]


@pytest.mark.only("6.12", "latest", "5.10", "6.12-rt", "6.12-arm64", "6.12-armhf", CHECKING)
def test_snapshots_are_numbered_and_recording_goes_on(guest, load):
    """Interrupts are left out, because a slower guest would fill the window with more ticks."""
    job = guest.run(f"""
        echo earlier >t.0007.pftrace
        ringside record --flight 512k -e -irq -o t.pftrace --background
        {FIND_COLLECTOR}
        disk deep /dev/vda 1 1
        taskset 1 timing switch 15000
        disk deep /dev/vda 1 3
        markers serial 200 2000 &
        timing mark first >/dev/null
        ringside snapshot
        cp t.0008.pftrace at-once
        kill -USR1 $collector
        await test -e t.0009.pftrace
        wait
        ringside snapshot & ringside snapshot; wait $!
        ringside stop
    """)
    assert job.text("t.0007.pftrace") == "earlier\n" and "to t.0008.pftrace" in job.err
    assert files(job)[:4] == [f"t.{number:04}.pftrace" for number in range(7, 11)]
    assert all(is_whole(job.folder / name) for name in ["at-once", *files(job)[1:]])
    trace = load(job, "at-once")
    assert len(renames(trace, "first")) == 1 and len(requests(trace, "vda")) == 3
    assert trace.rows(UNNAMED_THREADS) == []
    assert 10000 < trace.value("select count(*) from sched") < 30000
    assert [each.name for each in slices(load(job, "t.pftrace"), "category = 'marker'")] == \
        [f"m{serial}" for serial in range(200)]


def test_the_window_is_full_when_a_round_brings_more_than_it_holds(guest, load):
    """Both rings fill while the collector is stopped. A call and its return take 24 bytes."""
    trace = load(guest.run(f"""
        ringside record --flight 256k -e sys_getppid --background
        {FIND_COLLECTOR}
        {STOP_COLLECTOR}
        taskset 1 calls count 40000 & taskset 2 calls count 40000; wait
        kill -CONT $collector
        ringside stop
    """))
    assert len(slices(trace, "name = 'sys_getppid'")) > (256 << 10) // 24 * 0.8


def test_a_late_wakeup_of_a_named_thread_fires(counted_guest, load):
    """The guest counts instructions, because a wait of over a second fires before it ends."""
    job = counted_guest.run("""
        ringside record --trigger wakeup:30ms:sleeper --trigger wakeup:1us:nobody --after 0s 2>log &
        await status-has '"flight": true'
        timing late-wakeup 20
        timing late-wakeup 40
        await grep -q Wrote log
        ringside stop
    """)
    trace = load(job, "trace.0001.pftrace")
    [trigger] = fired(trace)
    assert (trigger.name, trigger.thread) == ("trigger wakeup:30ms:sleeper", "sleeper")
    assert trace.value(f"""select dur from thread_state join thread using (utid)
        where name = 'sleeper' and state = 'R' and dur > 0
            and abs(ts + dur - {trigger.ts}) < 1000""") == \
        pytest.approx(trigger.latency, abs=1000)
    assert trigger.latency >= 40 * MS


@pytest.mark.parametrize("delay_ms", [300, 2500], ids=["slow", "stuck"])
def test_a_slow_request_fires(counted_guest, load, delay_ms):
    job = counted_guest.run(f"""
        modprobe null_blk irqmode=2 completion_nsec={delay_ms * MS}
        ringside record -e sched --trigger block:200ms --after 0s -- disk deep /dev/nullb0 1 1
        await rmmod null_blk
    """)
    trace = load(job, "trace.0001.pftrace")
    [trigger], [request] = fired(trace), requests(trace, "nullb0")
    assert trigger.latency == pytest.approx(trigger.ts - request.ts, abs=1000)
    assert trigger.latency >= 200 * MS and bool(request.cut) == (delay_ms > 1000)


def test_a_storm_of_triggers_is_bounded(counted_guest, load):
    job = counted_guest.run("""
        ringside record --trigger irq:1ns --after 10ms --keep 2 2>log &
        await sh -c '[ $(grep -c Wrote log) -ge 3 ]'
        ringside stop
    """)
    *snapshots, last = files(job)
    assert len(snapshots) == 2 and "trace.0001.pftrace" not in snapshots and last == "trace.pftrace"
    trace = load(job, snapshots[0])
    for trigger in fired(trace):
        assert trace.value(f"""select max(dur) from slice where name glob 'IRQ*'
            and abs(ts + dur - {trigger.ts}) < 1000""") == pytest.approx(trigger.latency, abs=1000)
    assert fired(trace)


@pytest.mark.only("6.12")
def test_the_recorder_has_small_locked_pages_and_its_command_does_not(guest):
    job = guest.run("""ringside record --flight 8M -- sh -c '
        cat /proc/$PPID/status >recorder; cat /proc/self/status >command'""")
    assert re.search(r"THP_enabled:\s0", job.text("recorder"))
    assert re.search(r"THP_enabled:\s1", job.text("command"))
    assert int(re.search(r"VmLck:\s+(\d+)", job.text("recorder"))[1]) << 10 > 8 * MIB


@pytest.mark.only("6.12")
def test_an_oom_kill_fires(boot, load):
    guest = boot(cpus=1, memory_mib=128, counts_instructions=True)
    job = guest.run("ringside record --trigger oom --flight 1M -b 512k -- memory hog || echo $?")
    assert job.out == "137\n"
    assert [each[::3] for each in fired(load(job, "trace.0001.pftrace"))] == \
        [("trigger oom", "hog")]


@pytest.mark.only("6.12", "5.10", "6.12-armhf")
def test_the_recorder_outlives_many_small_processes(boot, load):
    """The recorder is by far the largest process. Memory stays full until its second snapshot."""
    guest = boot(private=True, cpus=1, memory_mib=160, counts_instructions=True)
    job = guest.run("""
        ringside record --trigger oom --flight 4M -b 512k --after 10ms --background
        echo -1000 >/proc/self/oom_score_adj
        echo 0 >/proc/sys/vm/oom_dump_tasks
        memory swarm trace.0002.pftrace
        ringside stop
        dmesg | sed -n 's/.*Killed process [0-9]* (\\(.*\\)) .*/\\1/p' | sort -u
    """)
    assert job.out == "small\n"
    trace = load(job, "trace.0001.pftrace")
    assert is_whole(trace.path)
    assert {each[::3] for each in fired(trace)} == {("trigger oom", "small")}


def test_a_recorder_is_bounded_and_its_command_is_not_protected(guest):
    job = guest.run("""
        echo 7 >/proc/self/oom_score_adj
        ringside record --flight 1M -- sh -c 'for pid in $PPID $$; do
            cd /proc/$pid; echo $(cat oom_score_adj) $(awk "/data size/ { print \\$4 }" limits)
        done'
    """)
    (score, limit), command = map(str.split, job.out.splitlines())
    assert score == "-999" and int(limit) < guest.machine.memory_mib * MIB / 3
    assert command == ["7", "unlimited"]


@pytest.mark.only("6.12")
def test_a_snapshot_is_written_though_no_process_can_be_made(guest, load):
    job = guest.run(f"""
        ringside record --flight 1M --background
        {FIND_COLLECTOR}
        mount -t cgroup2 none /mnt
        echo +pids >/mnt/cgroup.subtree_control
        mkdir /mnt/full
        echo $collector >/mnt/full/cgroup.procs
        echo 0 >/mnt/full/pids.max
        for name in first second; do timing mark $name >/dev/null; ringside snapshot; done
        cat /mnt/full/pids.events
        ringside stop
        await rmdir /mnt/full
        umount /mnt
    """)
    assert job.out == "max 2\n"
    for name, marks in ("trace.0001.pftrace", 1), ("trace.0002.pftrace", 2), ("trace.pftrace", 2):
        trace = load(job, name)
        assert is_whole(trace.path) and len(renames(trace, "[fs][ie][rc][so]*")) == marks


@pytest.mark.only("6.12")
def test_snapshots_in_ram_get_a_warning(guest):
    job = guest.run("""
        modprobe -a ext4 overlay
        mke2fs /dev/vda 4096 >/dev/null
        mkdir lower disk over-ram over-disk
        mount -t ext4 /dev/vda disk
        overlay() {
            mkdir $1/upper $1/work
            mount -t overlay -o lowerdir=lower,upperdir=$PWD/$1/upper,workdir=$1/work none $2
        }
        overlay . over-ram
        overlay disk over-disk
        for folder in . disk over-ram over-disk; do
            ringside record --flight 256k -d 1ms -o $folder/t 2>log
            ! grep -q 'lost at a reset' log || echo $folder
        done
        umount over-ram over-disk disk
    """)
    assert job.out.split() == [".", "over-ram"]


def test_a_failed_snapshot_is_reported_and_the_next_one_works(guest, load):
    job = guest.run("""
        mkdir small
        mount -t tmpfs -o size=512k none small
        ringside record --flight 1M -o small/t.pftrace --keep 1 --background
        touch small/t.0001.pftrace small/t.20261225.pftrace
        cat /dev/zero >small/filler 2>/dev/null || true
        ringside snapshot 2>first || echo $?
        rm small/filler
        ls small >left
        ringside snapshot
        ringside stop || echo $?
        cp small/t.*.pftrace .
        umount small
        ringside record --background
        ringside snapshot 2>plain || echo $?
        ringside stop
    """)
    assert job.out == "1\n1\n1\n" and "no flight recording" in job.text("plain")
    assert re.search(r"t.0002.pftrace: No space left.*\nMake room", job.text("first"))
    assert job.text("left").split() == ["t.0001.pftrace", "t.20261225.pftrace"]
    assert files(job) == ["t.0003.pftrace", "t.20261225.pftrace", "trace.pftrace"]
    assert is_whole(load(job, "t.0003.pftrace").path)


def test_a_trigger_is_heard_just_after_a_snapshot_by_hand(counted_guest, load):
    """The marker comes within the second for which triggers rest after one of their snapshots."""
    job = counted_guest.run("""
        ringside record --trigger marker:m0 --after 0s --background
        ringside snapshot
        markers serial 1 0
        ringside stop
    """)
    assert [each.name for each in fired(load(job, "trace.0002.pftrace"))] == ["trigger marker:m0"]


def test_an_idle_board_is_not_woken(counted_guest):
    job = counted_guest.run(f"""
        ringside record --flight 1M --background 2>/dev/null
        {FIND_COLLECTOR}
        switches() {{ cat /proc/$collector/task/*/status | grep ctxt_switches; }}
        sleep 2; switches >before; sleep 10; switches >after
        ringside snapshot; ringside stop""")
    assert job.text("before").count("\n") >= 2 and job.text("after") == job.text("before")
    assert is_whole(job.folder / "trace.0001.pftrace")
