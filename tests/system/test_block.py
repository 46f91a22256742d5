# SPDX-License-Identifier: MIT
"""One slice for each request, against /proc/diskstats and the workload's own counts."""
import json
from collections import Counter

import pytest

from support import CHECKING, MS, X86_KERNELS, counter, requests

needs_scsi_debug = pytest.mark.only(*X86_KERNELS, CHECKING)


def record(guest, disk, before, workload, after="", options=""):
    """Returns the job, and how much each of the disk's statistics grew during the capture."""
    job = guest.run(f"""
        {before}
        sync
        ringside record {options} --background
        cat /sys/block/{disk}/stat >before
        {workload}
        sync
        ringside stop
        # The kernel counts a request after waking its submitter. The stop outwaits that handler.
        cat /sys/block/{disk}/stat >after
        {after}
    """)
    fields = "reads read_merges read_sectors _ writes write_merges write_sectors".split() \
        + ["_"] * 8 + ["flushes"]
    old, new = (map(int, job.text(name).split()) for name in ("before", "after"))
    return job, {field: b - a for field, a, b in zip(fields, old, new)}


def area(points):
    return sum(point.value * (after.ts - point.ts) for point, after in zip(points, points[1:]))


def test_a_deep_queue_with_repeated_sectors(counted_guest, load):
    job, stats = record(counted_guest, "nullb0",
                        "modprobe null_blk irqmode=2 completion_nsec=30000000",
                        "disk deep /dev/nullb0 32 2000 & echo $!; wait", "rmmod null_blk")
    trace = load(job)
    found = requests(trace, "nullb0")
    assert len(found) == stats["reads"] == 2000
    assert min(request.dur for request in found) >= 30 * MS
    pid = int(job.out)
    assert {(each.name, each.op, each.bytes, each.thread, each.tid, each.pid, each.depth, each.cut)
            for each in found} == {("read", "read", 4096, "reader", pid, pid, 0, None)}
    assert [request.sector for request in found] == [0, 128, 256, 384] * 500
    assert min(request.queued_ns for request in found) >= 0

    depth = counter(trace, "nullb0 depth")
    assert max(point.value for point in depth) == 32 and depth[-1].value == 0
    assert area(depth) == sum(request.dur for request in found)
    assert area(counter(trace, "nullb0 read throughput")) / 1e9 == pytest.approx(2000 * 4096, 1e-3)
    assert area(counter(trace, "nullb0 write throughput")) == 0


@pytest.mark.parametrize("scheduler", ["none", "mq-deadline"])
def test_buffered_writes_and_fsync(guest, load, scheduler):
    job, stats = record(guest, "vda", f"""
        modprobe ext4
        mke2fs /dev/vda >/dev/null
        # From Linux 5.13, ext4 would read its bitmaps at some moment of its own.
        mount -t ext4 -o noinit_itable,no_prefetch_block_bitmaps /dev/vda /mnt ||
            mount -t ext4 -o noinit_itable /dev/vda /mnt
        echo {scheduler} >/sys/block/vda/queue/scheduler
        # In a slow run, periodic writeback would submit some of the writer's pages.
        echo 0 >/proc/sys/vm/dirty_writeback_centisecs
    """, "disk sync /mnt/file 20", """
        umount /mnt
        echo none >/sys/block/vda/queue/scheduler
        echo 500 >/proc/sys/vm/dirty_writeback_centisecs
    """)
    trace = load(job)
    found = requests(trace, "vda")
    ops = Counter(request.op for request in found)
    # diskstats counts a request for a flush as a write too, though it holds nothing to write.
    empty_writes = trace.value("""select count(*) from ftrace_event
        where name = 'block_rq_complete' and extract_arg(arg_set_id, 'rwbs') glob '*W*'
            and extract_arg(arg_set_id, 'nr_sector') = 0
            and extract_arg(arg_set_id, 'sector') = 0""")
    assert (ops["read"], ops["write"] + empty_writes, ops["flush"]) == \
        (stats["reads"], stats["writes"], stats["flushes"])
    assert ops["flush"] >= 20
    assert sum(each.bytes for each in found if each.op == "write") == stats["write_sectors"] * 512
    assert all(request.dur > 0 and not request.cut and not request.depth for request in found)
    assert sum(each.bytes for each in found if each.thread == "writer") >= 20 * 64 * 4096
    if trace_has_submissions(guest):
        assert sum(each.thread == "writer" for each in found if each.op == "flush") == 20


def trace_has_submissions(guest):
    return guest.run("ls /sys/kernel/tracing/events/block").out.count("block_io_start")


@pytest.mark.parametrize("options", ["", "-e -block_io_start"])
def test_merged_requests_leave_nothing_behind(counted_guest, load, options):
    """Without block_io_start, as on older kernels, only the merge shows that a request is gone."""
    job, stats = record(counted_guest, "nullb0", """
        modprobe null_blk irqmode=2 completion_nsec=50000000 hw_queue_depth=8
        echo mq-deadline >/sys/block/nullb0/queue/scheduler
    """, """
        disk bridge /dev/nullb0 50
        timing mark reads
        disk deep /dev/nullb0 16 200
    """, "rmmod null_blk", options)
    found = requests(load(job), "nullb0")
    writes = [request for request in found if request.op == "write"]
    reads = [request for request in found if request.op == "read"]
    assert stats["write_merges"] == 100
    assert len(writes) == stats["writes"] == 500
    assert sum(request.bytes for request in writes) == 600 * 4096
    # The reads reuse the structures of the requests that were merged away.
    assert len(reads) == stats["reads"]
    assert all(read.thread == "reader" and read.ts - read.queued_ns > int(job.out)
               for read in reads)


def record_scsi(guest, options, workload):
    return record(guest, "sda", f"""
        modprobe sd_mod
        dmesg -c >/dev/null
        modprobe scsi_debug dev_size_mb=8 delay=2 {options}
        # The driver says this after it has read the partition table.
        await sh -c 'dmesg | grep -q "Attached SCSI disk"'
    """, workload, "rmmod scsi_debug")


@needs_scsi_debug
def test_partial_completions(guest, load):
    """The disk transfers only half of every third read."""
    job, stats = record_scsi(guest, "opts=0x100 every_nth=3", "disk stretch /dev/sda 0 20")
    trace = load(job)
    parts = trace.rows("""select ts, extract_arg(arg_set_id, 'nr_sector') as sectors
        from ftrace_event where name = 'block_rq_complete'
            and extract_arg(arg_set_id, 'rwbs') glob 'R*' order by ts""")
    reads = [request for request in requests(trace, "sda") if request.op == "read"]
    assert len(parts) > len(reads) == stats["reads"] == 20
    for read in reads:
        own = [part for part in parts if read.ts < part.ts <= read.ts + read.dur]
        assert (read.bytes, sum(part.sectors for part in own)) == (32768, 64)
        assert own[-1].ts == read.ts + read.dur


@needs_scsi_debug
def test_a_failed_request_has_its_error(guest, load):
    """The disk cannot read sector 4660."""
    job, _ = record_scsi(guest, "opts=2", "disk stretch /dev/sda 71 2 || true")
    assert [(read.sector, (read.error or 0) < 0) for read in requests(load(job), "sda")
            if read.op == "read"] == [(4544, False), (4608, True)]


@needs_scsi_debug
def test_a_requeued_request_is_one_slice(guest, load):
    """The disk turns every seventh command away as busy."""
    job, stats = record_scsi(guest, "opts=0x8000 every_nth=7", "disk deep /dev/sda 8 100")
    trace = load(job)
    reads = [request for request in requests(trace, "sda") if request.op == "read"]
    assert len(reads) == stats["reads"] == 100
    assert 0 < sum(read.requeues or 0 for read in reads) == \
        trace.value("select count(*) from ftrace_event where name = 'block_rq_requeue'")


def test_a_request_that_outlasts_the_capture_is_shown_as_cut(counted_guest, load):
    trace = load(counted_guest.run("""
        modprobe null_blk irqmode=2 completion_nsec=4000000000
        ringside record --background
        disk deep /dev/nullb0 1 1 &
        await grep -q '^ *1 ' /sys/block/nullb0/inflight
        ringside stop
        wait
        rmmod null_blk
    """))
    [request] = requests(trace, "nullb0")
    assert request.cut and 0 < request.dur < 4000 * MS


def test_a_disk_that_has_no_requests(guest, load):
    job, stats = record(guest, "zram0", "modprobe zram; echo 8M >/sys/block/zram0/disksize", """
        disk direct /dev/zram0 write 4 30
        disk direct /dev/zram0 read 1 7
    """, "ringside report block --json trace.pftrace >report; rmmod zram")
    trace = load(job)
    found = requests(trace, "zram0")
    assert (stats["write_sectors"], stats["read_sectors"]) == (30 * 32, 7 * 8)
    assert Counter((each.op, each.bytes, each.thread, each.cut) for each in found) == {
        ("write", 16384, "disk", None): 30, ("read", 4096, "disk", None): 7}
    assert area(counter(trace, "zram0 write throughput")) / 1e9 == pytest.approx(30 * 16384, 1e-3)
    assert {(row["op"], row["count"]) for row in json.loads(job.text("report"))["threads"]
            if row["thread"] == "disk"} == {("write", 30), ("read", 7)}


def test_a_stacked_disk_is_shown_and_counted_once(guest, load):
    job = guest.run("""
        modprobe dm-mod
        disk map /dev/vda
        ringside record --trigger block:1ns --after 0s -e sched --background
        disk direct /dev/dm-0 write 1 1
        await test -e trace.0001.pftrace
        ringside stop
        ringside record -o all -- disk direct /dev/dm-0 write 1 20
        ringside report block --json all >report
        disk unmap
    """)
    assert len(requests(load(job, "trace.0001.pftrace"), "dm-0")) == 1
    report = json.loads(job.text("report"))
    assert {(row["disk"], row["count"]) for row in report["disks"] if row["op"] == "write"} == \
        {("dm-0", 20), ("vda", 20)}
    assert sum(row["bytes"] for row in report["threads"] if row["op"] == "write") == 20 * 4096
    trace = load(job, "all")
    for upper, lower in zip(requests(trace, "dm-0"), requests(trace, "vda"), strict=True):
        assert upper.ts < lower.ts and lower.ts + lower.dur < upper.ts + upper.dur
