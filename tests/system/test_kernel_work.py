# SPDX-License-Identifier: MIT
"""Workqueues, signals, power, locks and the count of runnable threads."""
import re
import shutil
from collections import Counter

import pytest

from harness import host
from support import ENDLESS, MS, assert_stamps_are_on_time, counter, most_counting_cpus, \
    numbers, open_slices, slices, value_at
from test_faults import FILE_ON_DISK, awaiting_fault_counters

# One thread of `calls contend` holds the file's lock for as long as this disk takes, and the other
# then has the CPU. It needs Linux 6.0.
SLOW_DISK = """
    modprobe ext4
    modprobe null_blk memory_backed=1 irqmode=2 completion_nsec=5000000
    mke2fs -b 4096 /dev/nullb0 1024 >/dev/null
    mount -t ext4 /dev/nullb0 /mnt
"""


def test_work_items_agree_with_ftrace(guest, load):
    job = guest.run(f"""
        {FILE_ON_DISK}
        instance=/sys/kernel/tracing/instances/work
        mkdir $instance
        echo boot >$instance/trace_clock
        ringside record -e workqueue --background
        echo workqueue_execute_start >$instance/set_event
        timing mark from
        disk sync /mnt/file 3
        echo >/mnt/dirty
        sync
        timing mark to
        cat $instance/trace >ftrace
        ringside stop
        rmdir $instance
        umount /mnt
    """)
    theirs = Counter(re.findall(r"-(\d+) +\[\d+\] \S+ .* function (wb_workfn)", job.text("ftrace")))
    trace = load(job)
    ours = slices(trace, "category = 'workqueue' and name = 'wb_workfn'", "cut")
    assert theirs and theirs <= Counter((str(work.tid), work.name) for work in ours)
    assert all(work.dur > 0 and work.thread.startswith("kworker/") for work in ours)
    assert any(not work.cut for work in ours)
    assert open_slices(trace) == []


def test_signals(guest, load):
    job = guest.run("ringside record -e signal -- calls signals 25")
    found = load(job).rows(f"""select slice.name, count(*) from slice
        join thread_track on thread_track.id = track_id join thread using (utid)
        where tid = {int(job.out)} and extract_arg(slice.arg_set_id, 'signal.sig') = 12
        group by 1""")
    assert found == [("signal_deliver", 25), ("signal_generate", 25)]


def test_lock_waits_name_their_caller(counted_guest, kernel, load):
    if "contention_begin" not in counted_guest.run("cat /sys/kernel/tracing/available_events").out:
        job = counted_guest.run("! ringside record -e lock,sys_write -- true")
        assert "cannot record 'lock': this kernel has no tracepoint" in job.err
        return
    trace = load(counted_guest.run(f"""
        {SLOW_DISK}
        ringside record -e lock,sys_write -- calls contend /mnt/shared
        umount /mnt
        rmmod null_blk
    """))
    waits = slices(trace, "name = 'lock wait' and thread = 'calls'", "kind", "caller", "lock",
                   "cut")
    on_file = [wait for wait in waits if re.match(r"ext4_(dio|file)_write_iter", wait.caller or "")]
    assert on_file and len({wait.lock for wait in on_file}) == 1, waits
    assert {(wait.kind, wait.depth, wait.cut) for wait in on_file} == \
        {("rt_mutex" if kernel.variant == "-rt" else "rwsem", 1, None)}
    assert open_slices(trace) == []


def test_idle_states_are_drawn_without_a_frequency(boot, kernel, load):
    cpu = most_counting_cpus(kernel) - 1
    trace = load(boot(cpus=cpu + 1, counts_instructions=True).run(
        f"ringside record -e sched,power -- taskset {1 << cpu} timing sleep 10 20"))
    idle = counter(trace, f"Idle state Cpu {cpu}")
    # The track begins only once the collector is sure that no frequency will come.
    sleeps = trace.rows("""select ts, dur from thread_state join thread using (utid)
        where name = 'sleeper' and state = 'S' and dur > 15e6 order by ts""")[-8:]
    assert len(sleeps) == 8
    for sleep in sleeps:
        assert any(sleep.ts < point.ts < sleep.ts + sleep.dur and point.value >= 0
                   for point in idle)
        assert value_at(idle, sleep.ts) == -1


@pytest.mark.only("6.12")
def test_frequency_has_its_starting_value(guest, kernel, load, tmp_path):
    shutil.copy(host.PROJECT / "tests/special/two_speeds.c", tmp_path)
    (tmp_path / "Kbuild").write_text("obj-m := two_speeds.o\n")
    host.run("make", "-s", "-C", kernel.headers, f"M={tmp_path}", *kernel.kbuild_variables)
    job = guest.run(f"""
        insmod {guest.share(tmp_path / "two_speeds.ko")}
        cd /sys/devices/system/cpu
        for cpu in 0 1; do echo performance >cpu$cpu/cpufreq/scaling_governor; done
        for cpu in 0 1; do await grep -qx 1200000 cpu$cpu/cpufreq/scaling_cur_freq; done
        ringside record -e power -o /tmp/job/trace.pftrace --background
        timing mark fast
        echo 400000 >cpu1/cpufreq/scaling_max_freq
        await grep -qx 400000 cpu1/cpufreq/scaling_cur_freq
        timing mark slow
        # ftrace tells when each CPU has been idle.
        instance=/sys/kernel/tracing/instances/idle
        mkdir $instance
        echo cpu_idle >$instance/set_event
        for cpu in 0 1; do await grep -q cpu_id=$cpu $instance/trace; done
        rmdir $instance
        ringside stop
        cd /tmp/job
        ringside record -e power,sys_getppid --flight 256k -o flight.pftrace -- calls count 20000
        ringside record -e power,sys_getppid --rotate 256k -o part.pftrace -- calls count 20000
        rmmod two_speeds
    """)
    speeds = """select distinct cpu, value from counter join cpu_counter_track track
        on track.id = track_id where name = 'cpufreq' order by cpu, ts"""
    trace = load(job)
    assert trace.rows(speeds) == [(0, 1200000), (1, 1200000), (1, 400000)]
    [fast], [slow] = numbers(job.out)
    assert fast < trace.value("select min(ts) from counter where value = 400000") < slow
    assert trace.value("select count(*) from cpu_counter_track where name = 'cpuidle'") == 2
    for later in "flight.pftrace", "part.0002.pftrace":
        assert load(job, later).rows(speeds) == [(0, 1200000), (1, 400000)]


@pytest.mark.long
@pytest.mark.only("6.12")
def test_a_suspend_is_a_labelled_gap_and_nobodys_run_time(boot, load):
    # The alarm is a time limit: the guest sleeps for ever if it rings before the suspend.
    suspend = "echo +40 >/sys/class/rtc/rtc0/wakealarm; echo mem >/sys/power/state"
    # The 9p driver cannot resume, so it is let go of first.
    job = boot(private=True).run(f"""
        driver=/sys/bus/virtio/drivers/9pnet_virtio
        shares=$(ls $driver | grep ^virtio)
        umount /host /cache /lib/modules
        for share in $shares; do echo $share >$driver/unbind; done
        ringside record -e +power,+fault --background
        echo deep >/sys/power/mem_sleep
        timing stamp 20 >stamps
        {awaiting_fault_counters(suspend)}
        # The third clock is CLOCK_BOOTTIME, and its offset is the time spent suspended.
        awk '/[.]offset/ && ++clock == 3 {{ print $2 }}' /proc/timer_list >slept
        timing stamp 20 >>stamps
        taskset 2 markers every-kind
        ringside stop
        for share in $shares; do echo $share >$driver/bind; done
        mount -t 9p -o trans=virtio,version=9p2000.L,msize=262144 work /host
    """)
    trace = load(job)
    [asleep] = trace.rows("select ts, dur from slice where name = 'suspended'")
    assert asleep.dur >= int(job.text("slept")) > 0
    assert trace.rows(f"""select ts from sched where utid != 0
        and ts < {asleep.ts + asleep.dur} and ts + dur > {asleep.ts}""") == []
    assert trace.value("select count(*) from slice where name glob 'dpm_suspend*'") > 0
    [[before, after]] = numbers(job.out)
    [inner] = slices(trace, "name = 'in|ner'")
    assert asleep.ts + asleep.dur < before < inner.ts < inner.ts + inner.dur < after
    assert slices(trace, "name = 'minor fault' and thread = 'markers'")
    assert_stamps_are_on_time(trace, numbers(job.text("stamps")))


def test_the_counts_of_threads_agree_with_their_states(guest, load):
    trace = load(guest.run(f"""
        ringside record -e sched -- sh -c '
            for mask in 1 2 1 2 1; do
                taskset $mask timing spin {ENDLESS} &
                spinners="$spinners $!"
            done
            for pid in $spinners; do await in-state R $pid spinner; done
            timing switch 300 &
            timing spin 400
            kill $spinners
            wait'
    """))
    states = trace.rows("""select ts, dur, state from thread_state where utid != 0
        and state in ('Running', 'R', 'R+')""")
    for name, wanted, peak in ("running", ["Running"], 2), ("runnable", ["R", "R+"], 3):
        points = counter(trace, f"Threads {name}")
        assert min(b.ts - a.ts for a, b in zip(points, points[1:])) >= MS
        assert max(point.value for point in points) >= peak
        for point in points:
            assert point.value == sum(
                each.state in wanted and each.ts < point.ts
                and (each.dur < 0 or point.ts <= each.ts + each.dur) for each in states), point
