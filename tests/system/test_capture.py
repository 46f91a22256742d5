# SPDX-License-Identifier: MIT
"""`ringside record`, from end to end."""
import pytest

from harness.kernels import PLAIN_RUN
from support import (ALL_BUT_ARMHF, ENDLESS, FIND_COLLECTOR, MIB, MS, UNNAMED_THREADS, counter,
                     counts, is_whole, numbers, own_packets, renames, requests)


@pytest.mark.kernels(*PLAIN_RUN)
@pytest.mark.parametrize("options", ["", "--compress -e +alloc"])
def test_one_command_shows_the_whole_system(guest, load, options):
    job = guest.run(f"""
        ringside record {options} -- sh -c '
            taskset 1 timing switch 100
            taskset 2 timing spin 50
            disk deep /dev/vda 4 20
            memory hold 8 >/dev/null'
        ringside status --json >status
        stat -c %a trace.pftrace
    """)
    trace = load(job)
    assert job.out == "600\n"
    assert is_whole(trace.path)
    assert own_packets(trace.path)[0][1] == [2]
    assert trace.rows(UNNAMED_THREADS) == []
    assert [row[:2] for row in trace.rows("""select name, cpu, max(ts) from sched
        join thread using (utid) where name in ('switcher', 'spinner') group by name
        """)] == [("spinner", 1), ("switcher", 0)]
    assert trace.value("select count(*) from slice where name glob 'IRQ (virtio*)'") > 0
    assert trace.value("select count(*) from slice where dur < 0") == 0
    assert [request.thread for request in requests(trace, "vda")] == ["reader"] * 20
    assert counter(trace, "Memory in slab")
    assert trace.value("""select max(value) from counter join process_counter_track track
        on track.id = track_id join process using (upid)
        where track.name = 'mem.rss.anon' and process.name = 'memory'""") > 7 * MIB
    assert bool(trace.value("select count(*) from slice where name = 'kfree'")) == bool(options)

    cpus = counts(job)
    assert [cpu["lost"] for cpu in cpus.values()] == [0, 0]
    assert f"Recorded {sum(cpu['recorded'] for cpu in cpus.values()):,} events" in job.err
    assert "lost 0." in job.err and "of CPU time" in job.err and "ui.perfetto.dev" in job.err


def test_a_thread_that_never_leaves_its_cpu_is_shown(guest, load):
    """CPU 1 must be drawn busy from the start, with no switch to say who is running there."""
    job = guest.run(f"""
        taskset -p 1 $$ >/dev/null
        taskset 2 timing spin {ENDLESS} & spinner=$!
        await in-state R $spinner spinner
        cpu_time() {{ cut -d' ' -f14,15 /proc/$spinner/stat; }}
        ringside record -e sched --background
        timing mark began
        so_far=$(cpu_time)
        while [ "$(cpu_time)" = "$so_far" ]; do sleep 0.05; done
        timing mark ended
        ringside stop
        kill $spinner
    """)
    [began], [ended] = numbers(job.out)
    trace = load(job)
    runs = trace.rows(f"""select ts, dur, name from sched join thread using (utid)
        where cpu = 1 and utid != 0 and ts < {ended} order by ts""")
    assert "spinner" in [run.name for run in runs]
    assert runs[0].ts < began and runs[-1].ts + runs[-1].dur >= ended
    assert [run.ts + run.dur for run in runs[:-1]] == [run.ts for run in runs[1:]]


def test_time_is_boottime_whatever_the_date_does(counted_guest, load):
    job = counted_guest.run("""
        date -u -s '1970-01-02 00:00:00' >/dev/null
        ringside record -- sh -c '
            timing sleep 5 10
            tasks count a 100
            date -u -s "2026-12-25 12:00:00" >/dev/null
            tasks count b 100
            timing sleep 5 10
            true # or the shell would exec the last command, and be called sleeper too'
    """)
    trace = load(job)
    sleeps = trace.rows("""select ts, dur from thread_state join thread using (utid)
        where name = 'sleeper' and state = 'S'""")
    brackets = numbers(job.out)
    assert len(brackets) == 10
    for before, after in brackets:
        [sleep] = [sleep for sleep in sleeps if before < sleep.ts < after]
        assert before + 10 * MS <= sleep.ts + sleep.dur < after
    assert [event.name for event in renames(trace, "[ab][0-9]*")] == \
        [f"{prefix}{serial}" for prefix in "ab" for serial in range(100)]
    assert trace.value("select trace_dur()") < 60_000 * MS
    assert trace.value("select abs_time_str(trace_start())").startswith("1970-01-02T00:00")


@pytest.mark.only(*ALL_BUT_ARMHF)
def test_a_time_namespace_changes_nothing(guest, load):
    job = guest.run("""
        timing mark before
        confine time ringside record -d 200ms
        timing mark after
    """)
    [before], [after] = numbers(job.out)
    trace = load(job)
    assert before < trace.value("select trace_start()") < trace.value("select trace_end()") < after
    assert trace.value("select trace_dur()") >= 200 * MS


def test_a_read_only_root_without_tracefs_or_proc(guest, load):
    job = guest.run("""
        mkdir root root/dev
        mount -t tmpfs none root
        mkdir root/dev root/bin
        cp -a /lib64 root
        mkdir root/lib && cp /lib/*.so* root/lib
        cp -a /bin/busybox /bin/ringside /bin/timing /bin/sh /bin/echo root/bin
        cp -a /dev/ringside /dev/kmsg root/dev
        mount -o remount,ro root
        find root | sort >before
        chroot root ringside record -o - -- sh -c 'echo hello; timing switch 10' |
            cat >trace.pftrace
        find root | sort >after
        umount root
    """)
    trace = load(job)
    assert job.text("before") == job.text("after")
    assert job.err.startswith("hello\n")
    assert is_whole(trace.path)
    assert trace.rows(UNNAMED_THREADS) == []
    assert trace.value("select count(*) from thread where name = 'switcher'") == 2


@pytest.mark.only("6.12")
def test_memory_does_not_grow_with_the_run(counted_guest):
    """Each sleep gives the collector a billion instructions in which to catch up."""
    job = counted_guest.run(f"""
        modprobe null_blk
        ringside record --background -e +alloc,+syscall,+fault -o /dev/null
        {FIND_COLLECTOR}
        for rounds in 1 4; do
            for _ in $(seq $rounds); do
                tasks brief 30 >/dev/null
                timing switch 2000
                disk deep /dev/nullb0 8 100
            done
            sleep 1
            awk '/^RssAnon/ {{ print $2 }}' /proc/$collector/status
        done
        ringside stop
        await rmmod null_blk
    """)
    [early], [late] = numbers(job.out)
    assert late < early + 1024


def test_the_rings_are_freed(guest):
    job = guest.run("""
        count() { grep -c ringside /proc/vmallocinfo || true; }
        count
        ringside record -d 100ms
        count
        ringside record -- sh -c 'grep -c ringside /proc/vmallocinfo'
    """)
    [before], [after], [during] = numbers(job.out)
    assert before == after < during
