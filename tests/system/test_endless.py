# SPDX-License-Identifier: MIT
"""Captures that begin before their collector, and that outlast any one file."""
import json

import pytest

from support import (ENDLESS, MS, UNNAMED_THREADS, is_whole, numbers, open_slices, renames,
                     requests, slices)


def test_a_capture_from_module_load_is_adopted(guest, load, sized):
    """The sleep is time in which the module records with no collector."""
    job = guest.run(f"""
        rmmod ringside
        mkfifo cue
        sh -c 'read x <cue; calls count 3; exec true' & old=$!
        await grep -q cue /proc/$old/cmdline
        timing mark unseen
        insmod /ringside.ko events=+sys_getppid,-KMEM buffer=2MiB
        timing mark first
        echo >cue
        wait $old
        tasks brief 5 >/dev/null
        sleep {sized(5, 1)}
        ringside status --json >status
        ringside record -d 200ms
        echo $old
    """)
    status = json.loads(job.text("status"))
    assert (status["running"], status["pid"], status["buffer_bytes"]) == (True, None, 2 << 20)
    assert "syscall_exit" in status["events"] and "rss_stat" not in status["events"]
    [unseen], [first], [old] = numbers(job.out)
    trace = load(job)
    assert unseen < trace.value("select trace_start()") < first < renames(trace, "first")[0].ts
    assert trace.value("select trace_dur()") > 1200 * MS and trace.rows(UNNAMED_THREADS) == []
    assert trace.value("select count(*) from thread where name glob '[pt][0-9]*'") == 15
    assert len(slices(trace, "name = 'sys_getppid' and thread = 'calls'")) == 3
    assert trace.column(f"select name from process where pid = {old}") == ["true"]


@pytest.mark.only("6.12", "latest", "6.12-armhf")
def test_an_unowned_capture_keeps_its_start_and_can_be_ended(guest, load):
    job = guest.run("""
        rmmod ringside
        for bad in events=shed 'events=sched buffer=1k' 'events=irq buffer=4X' buffer=4M; do
            insmod /ringside.ko $bad 2>/dev/null || echo refused
        done
        dmesg | grep 'ringside: ' >log
        insmod /ringside.ko events=default
        rmmod ringside
        insmod /ringside.ko events=fault,lock,syscall
        ringside stop 2>stopped
        ringside status --json >status
        rmmod ringside
        insmod /ringside.ko events=sched buffer=64k
        taskset 2 tasks count n 5000
        ringside record -e irq -d 700ms
    """)
    assert job.out == "refused\n" * 4 and "discarded" in job.text("stopped")
    for part in "unknown event 'shed'", "from 64k", "Add events=default":
        assert part in job.text("log")
    assert not json.loads(job.text("status"))["running"] and "adopting the capture" in job.err
    kept = [event.name for event in renames(load(job, lossy=True), "n[0-9]*")]
    assert 100 < len(kept) < 5000 and kept == [f"n{serial}" for serial in range(len(kept))]


@pytest.mark.only("6.12", "6.12-armhf")
def test_rotation_loses_and_doubles_nothing(guest, load, sized):
    # The ring can hold every event, so that none is lost however slow the collector is.
    size, count, ring = sized((5_000_000, 900_000, "64M"), (256 << 10, 40_000, "8M"))
    job = guest.run(f"""
        sleep {ENDLESS} &
        await grep -q sleep /proc/$!/cmdline
        ringside record --rotate {size} --keep 4 -b {ring} -- sh -c '
            disk deep /dev/vda 1 1
            taskset 1 tasks count n {count}
            disk deep /dev/vda 1 2'
        kill $!
    """, 900)
    paths = sorted(job.folder.glob("*.pftrace"))
    assert len(paths) == 4 and paths[0].name > "trace.0001.pftrace"
    assert f"files, the last of them {paths[-1].name}" in job.err
    serials, end, request_count = [], 0, 0
    for path in paths:
        trace = load(job, path.name)
        assert is_whole(path) and trace.rows(UNNAMED_THREADS) == [] and open_slices(trace) == []
        assert path == paths[-1] or size <= path.stat().st_size < size + (32 << 10)
        assert trace.value(f"select count(*) from process where cmdline = 'sleep {ENDLESS}'") == 1
        assert end in (0, trace.value("select trace_start()"))
        end = trace.value("select trace_end()")
        serials += [int(event.name[1:]) for event in renames(trace, "n[0-9]*")]
        request_count += len(requests(trace, "vda"))
    assert serials == list(range(serials[0], count))
    # The module named the disk at the first request, whose file has been deleted.
    assert request_count == 2


@pytest.mark.only("6.12")
def test_readiness_is_told_once_the_probes_are_live(guest):
    job = guest.run("pipe notified ringside record -- sh -c 'echo ${NOTIFY_SOCKET-unset} >&2'")
    assert job.out == "READY=1\n" and job.err.startswith("unset\n")
