# SPDX-License-Identifier: MIT
"""The kmem and alloc groups, against /proc and the workload's own counts."""
import json
import re

import pytest

from harness import protobuf
from harness.kernels import KERNELS
from support import MIB, counter, numbers, proc_field, slices, value_at


def process_counter(trace, process, name):
    return trace.rows(f"""select ts, value from counter join process_counter_track track
        on track.id = track_id join process using (upid)
        where track.name = '{name}' and process.name = '{process}' order by ts""")


def test_counters_agree_with_proc(counted_guest, load):
    job = counted_guest.run("""
        cat /proc/vmstat >before
        ringside record -e kmem -- memory hold 100
        cat /proc/vmstat >after
    """)
    trace = load(job)
    time = proc_field(job.out, "Time")
    for name, field in [("mem.rss", "VmRSS"), ("mem.rss.anon", "RssAnon")]:
        points = process_counter(trace, "memory", name)
        assert value_at(points, time) == pytest.approx(proc_field(job.out, field) * 1024, abs=MIB)
        assert value_at(points, time) > 99 * MIB and points[-1].value == 0
    for name, fields in [("Memory free", ["MemFree"]), ("Memory in slab", ["Slab"]),
                         ("Memory in anonymous pages", ["AnonPages"]),
                         ("Memory in page cache", ["Cached", "Buffers"])]:
        assert value_at(counter(trace, name), time) == pytest.approx(
            sum(proc_field(job.out, field) for field in fields) * 1024, abs=2 * MIB), name

    def allocated(name):
        return sum(map(int, re.findall(r"^pgalloc_\w+ (\d+)", job.text(name), re.M))) * 4096

    assert 100 * MIB < counter(trace, "Total pages allocated")[-1].value \
        < allocated("after") - allocated("before")
    assert 100 * MIB < counter(trace, "Total pages freed")[-1].value < 120 * MIB


def test_the_slab_total_is_the_sum_of_the_allocations(guest, load):
    trace = load(guest.run("ringside record -e kmem,alloc -- memory churn 2000"))
    each = trace.value("""select sum(extract_arg(arg_set_id, 'debug.bytes')) from slice
        where name in ('kmalloc', 'kmem_cache_alloc')""")
    points = counter(trace, "Total slab allocated")
    assert each > 2 * MIB
    assert points[-1].value - points[0].value == pytest.approx(each, 0.01)


def test_an_idle_process_has_its_memory(guest, load):
    trace = load(guest.run("""
        sleep 1000 &
        await in-state S $! sleep
        ringside record -- true
        kill $!
    """))
    assert process_counter(trace, "sleep", "mem.rss")[0].value > 0


@pytest.mark.long
def test_reclaim_and_an_oom_kill(boot, load):
    job = boot(private=True, memory_mib=256).run("""
        modprobe ext4
        mke2fs /dev/vda >/dev/null
        mount -t ext4 /dev/vda /mnt
        dd if=/dev/zero of=/mnt/cached bs=1M count=40 conv=fsync
        ringside record --background
        echo 1 >/sys/kernel/tracing/events/vmscan/mm_vmscan_direct_reclaim_begin/enable
        memory hog &
        echo $!
        wait $! || true
        cat /sys/kernel/tracing/trace >ftrace
        ringside stop
    """)
    trace = load(job)
    on_threads = "from slice join thread_track t on t.id = track_id join thread using (utid)"
    assert trace.column(f"select distinct tid {on_threads} where slice.name = 'mem.oom_kill'") == \
        [int(job.out)]
    found = slices(trace, "name glob '*reclaim'", "pages_reclaimed")
    # Other threads go on stalling between the ends of the two traces.
    own = [stall for stall in found if stall.thread == "hog"]
    assert len(own) == len(re.findall(r" hog-.*direct_reclaim_begin", job.text("ftrace"))) > 0
    assert all(stall.dur > 0 for stall in found)
    assert all(stall.pages_reclaimed is not None for stall in own)


@pytest.mark.only(*KERNELS)  # Built for size, the checking kernel inlines other functions.
def test_allocations_name_their_callers_without_kallsyms(guest, load):
    job = guest.run("""
        echo 2 >/proc/sys/kernel/kptr_restrict
        ringside record -e alloc -- memory churn 300
        echo 0 >/proc/sys/kernel/kptr_restrict
    """)
    trace = load(job)
    events = trace.rows("""
        select slice.name, extract_arg(slice.arg_set_id, 'debug.call_site') as site,
            extract_arg(slice.arg_set_id, 'debug.bytes') as bytes,
            extract_arg(slice.arg_set_id, 'debug.object') as object
        from slice join thread_track track on track.id = track_id join thread using (utid)
        where thread.name = 'churner' order by ts""")
    assert {event.name for event in events} == {"kmalloc", "kfree", "kmem_cache_alloc",
                                                "kmem_cache_free", "mm_page_alloc", "mm_page_free"}
    assert all(re.fullmatch(r"[A-Za-z_][\w.]*( \[\w+\])?", event.site)
               for event in events if not event.name.startswith("mm_page"))

    # A pipe has its own structure and an array of buffers.
    made = [event for event in events if (event.name, event.site) == ("kmalloc", "alloc_pipe_info")]
    assert len(made) == 600
    live, freed = {}, 0
    for event in events:
        if (event.name, event.site) == ("kmalloc", "alloc_pipe_info"):
            live[event.object] = event.bytes
        elif event.name == "kfree" and event.object in live:
            assert live.pop(event.object) == event.bytes
            freed += 1
    assert freed == 600


@pytest.mark.only(*KERNELS)  # KASAN holds freed memory back.
def test_outstanding_bytes_rise_and_fall(guest, load):
    job = guest.run("ringside record -e alloc -- memory keep 400")
    [[start, held]] = numbers(job.out)
    trace = load(job)
    events = trace.rows("""
        select ts, name, extract_arg(arg_set_id, 'debug.object'),
            extract_arg(arg_set_id, 'debug.bytes')
        from slice where name glob 'mm_page_*' order by ts""")

    def live_at(time):
        """Returns the size of each block of pages, by its address and time of allocation."""
        latest = {address: (ts, size if name == "mm_page_alloc" else 0)
                  for ts, name, address, size in events if ts <= time}
        return {(address, ts): size for address, (ts, size) in latest.items()}

    pages = counter(trace, "Outstanding pages")
    then, at_end = live_at(held), live_at(events[-1].ts)
    assert all(point.value == sum(live_at(point.ts).values()) for point in pages)
    # The counter keeps the last value in each 2^22 ns.
    for event, later in zip(events, events[1:]):
        if event.ts >= pages[0].ts and event.ts >> 22 != later.ts >> 22:
            assert value_at(pages, event.ts) == sum(live_at(event.ts).values())
    assert value_at(pages, held) >= 400 * 4096
    assert pages[-1].value == sum(at_end.values())
    # Others take and free pages meanwhile, so only the events show the whole rise and fall.
    assert sum(size for (address, ts), size in then.items()
               if ts > start and (address, ts) not in at_end) >= 400 * 4096


def large_numbers(data):
    """Yields each number in a message whose top bits are set, as a kernel address's are."""
    try:
        fields = protobuf.decode(data)
    except (ValueError, IndexError):
        return
    for value in (value for values in fields.values() for value in values):
        if isinstance(value, bytes):
            yield from large_numbers(value)
        elif value >> 56 == 0xff and value < (1 << 64) - 4096:
            yield value


def test_the_file_holds_no_kernel_address(guest):
    job = guest.run("ringside record -e +alloc -- sh -c 'memory churn 50; disk deep /dev/vda 2 9'")
    data = (job.folder / "trace.pftrace").read_bytes()
    assert list(large_numbers(protobuf.field(1, protobuf.field(2, 0xffff888001234560))))
    assert list(large_numbers(data)) == []
    assert not re.search(rb"0x[0-9a-f]{8}|ffff[0-9a-f]{8}", data)


@pytest.mark.kernels("6.12", "latest")
def test_a_vmalloc_leak(guest, kernel, gadget, load):
    job = guest.run(f"""
        {gadget(guest)}
        ringside record -e alloc -p command -- sh -c 'echo leak 5 >/dev/gadget'
        rmmod gadget
        ringside report memory --json trace.pftrace >json
        ringside report memory trace.pftrace
    """)
    load(job)
    found = [(site["outstanding_bytes"], site["allocated_bytes"])
             for site in json.loads(job.text("json"))["sites"]
             if site["allocator"] == "vmalloc" and "gadget" in site["call_site"]]
    has_tracepoints = kernel.name not in ("5.10", "6.1")
    assert found == ([(5 << 20, 10 << 20)] if has_tracepoints else [])
    assert ("vmalloc was not recorded" in job.out) != has_tracepoints
