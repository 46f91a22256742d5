# SPDX-License-Identifier: MIT
"""The kernel's and drivers' own trace events, as SYSTEM:EVENT. tests/driver has the driver's."""
import json
import re
from collections import defaultdict

import pytest

from boards import assert_says, refusal
from stacks import functions
from support import AWAIT_IDLE, CHECKING, FIND_COLLECTOR, MS, STOP_COLLECTOR, counter, counts, \
    gaps, open_slices, printed, slices

FRAME = "gadget:gadget_frame"
FIELDS = "seq", "len", "rssi", "state", "flags", "port", "head"
TRACING = "/sys/kernel/tracing"


def frame(seq):
    """The fields that the driver gives this frame."""
    return {"seq": seq, "len": 10 * seq, "rssi": -(seq % 100),
            "state": ("IDLE", "BUSY", "DONE")[seq % 3],
            "flags": ("", "ACK", "RETRY", "ACK|RETRY")[seq % 4],
            "port": "uart1" if seq % 2 else "spi0",
            "head": " ".join([f"{seq % 256:02x}"] * (seq % 4))}


def sent(trace):
    return [each.seq for each in slices(trace, f"name = '{FRAME}'", "seq")]


def report(ringside, job, *arguments):
    return json.loads(ringside("report", "events", job.folder / "trace.pftrace", "--json",
                               *arguments).out)


@pytest.mark.kernels("6.12", "latest", "6.12-armhf")
def test_a_drivers_events_have_every_field(driven, load, ringside):
    job = driven.run(f"""
        umount {TRACING}
        ringside list --all gadget --json >list
        ringside record -e '+gadget:*,-gadget:*dma*' -- sh -c '
            echo frames 300 >/dev/gadget; echo irq-frames 3 >/dev/gadget; echo $$'
        grep -w 'jobs.*gadget' /proc/kallsyms >address || echo 0 >address
        grep -c tracefs /proc/mounts >mounts || true
        mount -t tracefs none {TRACING}
    """)
    listed = {each["name"]: [field["name"] for field in each["fields"]]
              for each in json.loads(job.text("list"))}
    assert listed[FRAME] == ["seq", "len", "rssi", "state", "flags", "owner", "port", "head"]
    assert listed["gadget:gadget_dma_end"] == ["job", "bytes"] and job.text("mounts") == "0\n"

    trace = load(job)
    found = slices(trace, "category = 'tracepoint'", *FIELDS, "owner")
    assert [{name: getattr(each, name) for name in FIELDS} for each in found] \
        == [frame(seq) for seq in range(300)]
    assert {(each.name, each.tid, each.dur) for each in found} == {(FRAME, int(job.out), 0)}
    [owner] = {each.owner for each in found}
    assert owner not in (0, int(job.text("address").split()[0], 16)) and owner < 1 << 56
    [(track, count)] = trace.rows(f"""select track.name, count(*) from slice
        join track on track.id = track_id where slice.name = '{FRAME}'
        and track_id not in (select id from thread_track) group by track_id""")
    assert re.fullmatch(r"In interrupts Cpu \d", track) and count == 3

    events = printed(ringside, job, "-e", "gadget_frame")
    assert [(each["event"], each["args"]) for each in events] \
        == [(FRAME, {**frame(seq), "owner": owner}) for seq in [*range(300), *range(3)]]
    assert events[-1]["cpu"] == int(track[-1]) and "tid" not in events[-1]
    rows = report(ringside, job, "-e", FRAME, "-p", job.out.strip(), "--by", "port", "--value",
                  "len")["events"]
    assert [(row["key"], row["count"], row["sum"], row["min"], row["p50"], row["max"])
            for row in sorted(rows, key=lambda row: row["key"])] \
        == [("spi0", 150, 223500, 0, 1480, 2980), ("uart1", 150, 225000, 10, 1490, 2990)]
    [row] = report(ringside, job, "-e", FRAME, "--to", "1000s", "--value", "rssi")["events"]
    assert (row["sum"], row["min"], row["max"]) == (-3 * 4950 - 3, -99, 0)


FILTERS = {
    "len > 64 && seq != 9": lambda f: f["len"] > 64 and f["seq"] != 9,
    "rssi <= -17 || !(seq >= 2)": lambda f: f["rssi"] <= -17 or f["seq"] < 2,
    'port == "spi0" && (state == DONE || flags & RETRY)':
        lambda f: f["port"] == "spi0" and (f["state"] == "DONE" or "RETRY" in f["flags"]),
    'port ~ "ua*" && len < 0x50': lambda f: f["port"] == "uart1" and f["len"] < 0x50,
}


@pytest.mark.kernels("6.12", "6.12-armhf")
def test_a_filter_keeps_events_out_of_the_ring(driven, load):
    job = driven.run("\n".join(
        f"ringside record --filter '{FRAME}: {test}' -o {number} -- "
        "sh -c 'echo frames 20 >/dev/gadget'" for number, test in enumerate(FILTERS)) + f"""
        ringside record -e {FRAME} -b 64k --filter 'gadget_frame: seq == 99999' --background
        {FIND_COLLECTOR}; {STOP_COLLECTOR}
        echo frames 100000 >/dev/gadget
        kill -CONT $collector; ringside stop; ringside status --json >status
    """)
    for number, test in enumerate(FILTERS.values()):
        assert sent(load(job, str(number))) == [seq for seq in range(20) if test(frame(seq))]
    assert sent(load(job)) == [99999] and not any(cpu["lost"] for cpu in counts(job).values())


def test_pairs_counters_and_stacks(driven, load, ringside):
    job = driven.run(f"""ringside record -e '+gadget:*' --stacks event -p command \\
        --counter {FRAME}.len:port --counter gadget_frame.rssi -- sh -c '
            echo frames 6 >/dev/gadget; echo transfer 3 >/dev/gadget'""")
    trace = load(job)
    found = slices(trace, "name = 'gadget:gadget_dma'", "job", "bytes", "end_bytes", "stack")
    assert [(each.bytes, each.end_bytes) for each in found] \
        == [(100, 100), (200, 200)] * 2 + [(100, 100), (200, 64)]
    first, second = found[-2:]
    assert first.ts < second.ts < first.ts + first.dur < second.ts + second.dur - 8 * MS
    assert first.job != second.job and open_slices(trace) == []
    assert functions(first.stack)[0] == "gadget_transfer [gadget]"
    assert "vfs_write" in functions(first.stack)
    for name, values in ("len port=spi0", [0, 20, 40]), ("len port=uart1", [10, 30, 50]), \
            ("rssi", [0, -1, -2, -3, -4, -5]):
        assert [point.value for point in counter(trace, f"{FRAME}.{name}")] == values

    # The two ends stay events of their own, also in a copy.
    ringside("cut", job.folder / "trace.pftrace", "--from", "1ns", "-o", job.folder / "copy")
    for name in "trace.pftrace", "copy":
        assert [(each["event"], each["args"]["bytes"])
                for each in printed(ringside, job, "-e", "*dma*", name=name)][-4:] == [
            ("gadget:gadget_dma_start", 100), ("gadget:gadget_dma_start", 200),
            ("gadget:gadget_dma_end", 100), ("gadget:gadget_dma_end", 64)]
    [slowest] = [row for row in report(ringside, job, "-e", "gadget_dma_end", "--by", "bytes",
                                       "--value", "duration")["events"] if row["key"] == "64"]
    assert (slowest["count"], slowest["max"]) == (1, second.dur)
    folded = ringside("report", "stacks", "--folded", job.folder / "trace.pftrace").out
    assert re.search(r";gadget_send_frames \[gadget\] 6$", folded, re.M)


def test_they_share_the_rings(driven, load):
    """So they have the pid filter, exact loss, the flight recorder and rotation."""
    job = driven.run(f"""
        ringside record -e {FRAME} -p command -o watched -- sh -c '
            echo frames 2 >/dev/gadget; touch ready; await test -e sent' &
        await test -e ready; echo frames 9 >/dev/gadget; touch sent; wait

        ringside record -e {FRAME} --flight 256k -o flight -- sh -c '
            for i in 1 2 3 4 5 6; do echo frames 5000 >/dev/gadget; done'
        ringside record -e {FRAME} --rotate 256k -o part -- sh -c 'echo frames 9000 >/dev/gadget'

        ringside record -e {FRAME} -b 64k --background
        {FIND_COLLECTOR}; {STOP_COLLECTOR}
        echo frames 20000 >/dev/gadget
        kill -CONT $collector; ringside stop; ringside status --json >status
    """)
    assert sent(load(job, "watched")) == [0, 1]
    kept = sent(load(job, "flight"))
    assert 1000 < len(kept) < 30000 and kept == (list(range(5000)) * 6)[-len(kept):]
    parts = sorted(job.folder.glob("part.*"))
    assert len(parts) > 1
    assert [seq for part in parts for seq in sent(load(job, part.name))] == list(range(9000))
    trace = load(job, lossy=True)
    assert len(sent(trace)) + sum(cpu["lost"] for cpu in counts(job).values()) == 20000
    assert {gap.shed for gap in gaps(trace)} == {"tracepoints"}


@pytest.mark.kernels("6.12", "latest")
def test_the_driver_cannot_leave_until_recording_ends(guest, gadget, load):
    job = guest.run(f"""
        {gadget(guest)}
        ringside record -e '+gadget:*' --background
        rmmod gadget 2>/dev/null || echo held
        echo frames 2 >/dev/gadget
        ringside stop
        rmmod gadget

        {gadget(guest)}
        ringside record -e '+gadget:*' --background -o killed
        {FIND_COLLECTOR}; kill -KILL $collector; {AWAIT_IDLE}
        await grep -qx 0 /sys/module/gadget/refcnt
        rmmod gadget
    """)
    assert job.out == "held\n" and sent(load(job)) == [0, 1]


def test_a_cpu_that_comes_back_has_its_events_again(driven, load):
    job = driven.run(f"""
        ringside record -e +{FRAME} --background
        echo 0 >/sys/devices/system/cpu/cpu1/online
        echo 1 >/sys/devices/system/cpu/cpu1/online
        has_some() {{
            taskset 2 sh -c 'echo frames 1 >/dev/gadget'
            await-flush
            grep -q gadget_frame trace.pftrace && ringside print -e gadget trace.pftrace | grep -q .
        }}
        until has_some 2>/dev/null; do :; done
        taskset 2 sh -c 'echo frames 3 >/dev/gadget'
        ringside stop
    """)
    assert sent(load(job))[-3:] == [0, 1, 2]


MISTAKES = [
    ("-e +gadget:gadget_fame", "unknown event", f"'{FRAME}'"),
    ("-e +gadgte:*", "unknown event", "'gadget:*'"),
    ("-e +gadget_frame", f"'{FRAME}'"),
    ("-e +gadget", "'gadget:*'"),
    (f"--filter '{FRAME}: lenn > 1'", "no field 'lenn'", "'len'"),
    (f"--filter '{FRAME}: state == BUSSY'", "BUSY"),
    (f"--filter '{FRAME}: len >'", FRAME),
    (f"--counter {FRAME}.port", "no number"),
    (f"--counter {FRAME}.len:prot", "no field 'prot'", "'port'"),
    ("--stacks event", "there is none"),
]


def test_a_mistake_is_named_before_anything_is_recorded(driven):
    for options, *words in MISTAKES:
        job = driven.run(f"set -f; ringside record {options} -d 1ms || echo refused; ls")
        assert job.out == "refused\n"
        assert_says(job.err, *words)
    assert_says(refusal(driven, "ringside list --all gadgte"), "'gadget:*'")


COMPARED = """sched:sched_switch sched:sched_waking sched:sched_process_fork
    sched:sched_process_exec sched:sched_process_exit sched:sched_stat_runtime task:task_newtask
    task:task_rename kmem:kmalloc kmem:kfree kmem:mm_page_alloc kmem:rss_stat
    signal:signal_generate signal:signal_deliver raw_syscalls:sys_enter raw_syscalls:sys_exit
    block:block_bio_queue block:block_getrq block:block_rq_issue ext4:ext4_da_write_begin
    ext4:ext4_es_lookup_extent_exit ext4:ext4_mballoc_alloc ext4:ext4_sync_file_enter
    filemap:mm_filemap_add_to_page_cache writeback:writeback_dirty_inode timer:hrtimer_start
    net:net_dev_queue net:net_dev_xmit sock:inet_sock_set_state mmap:vm_unmapped_area
    workqueue:workqueue_queue_work gadget:gadget_frame""".split()
FTRACE_LINE = re.compile(r"^ *.*?-(\d+) +\[000\] ..(.)\S+ +[\d.]+: (\w+): +(.*)$", re.M)


def ftrace_lines(text, tids):
    """Returns the text of each event of those threads, by its name. Interrupts are left out."""
    lines = defaultdict(list)
    for tid, context, name, rest in FTRACE_LINE.findall(text):
        if int(tid) in tids and context == ".":
            lines[name].append((int(tid), rest))
    return lines


def check_against_ftrace(ours, as_printed, as_fields):
    """Returns how many values were compared."""
    numbers = dict(re.findall(r"(\w+)=0x[0-9a-f]+ \((-?\d+)\)", as_fields))
    compared = 0
    for name, value in ours.items():
        if isinstance(value, int) and name in numbers and int(numbers[name]) >> 48 not in (
                -1, 0xffff):
            assert (value - int(numbers[name])) % (1 << 32) == 0 or value == int(numbers[name]) \
                % (1 << 16), (name, ours, as_fields)
        elif isinstance(value, str) and value.startswith("{"):
            theirs = re.search(r"\((.*)\)", as_printed)[1].split(", ")
            for word, number in zip(value.strip("{}").split(","), theirs, strict=True):
                if word == "(pointer)":
                    assert int(number, 16) >> 56 == 0xff
                else:
                    assert int(word, 0) % (1 << 64) == int(number, 16)
        elif isinstance(value, str):
            # We name a function without the offset in it.
            assert value in re.sub(r"\+0x\w+/0x\w+", "", as_printed) \
                or f"{name}={value}" in as_fields, (name, ours, as_printed, as_fields)
        else:
            continue
        compared += 1
    return compared


@pytest.mark.only("6.12")
def test_counts_and_values_equal_those_of_ftrace(boot, gadget, ringside):
    """One instance has the events as the kernel prints them, and the other has their fields."""
    guest = boot(private=True, cpus=1)
    job = guest.run(f"""
        {gadget(guest)}; modprobe -a crc32c_generic ext4; ip link set lo up
        mke2fs /dev/vda >/dev/null; mount -t ext4 /dev/vda /mnt
        for name in printed fields; do
            mkdir {TRACING}/instances/$name
            echo 16384 >{TRACING}/instances/$name/buffer_size_kb
            echo {" ".join(COMPARED)} >{TRACING}/instances/$name/set_event
        done
        echo 1 >{TRACING}/instances/fields/options/fields
        ringside record -b 16M -e {",".join(COMPARED)} -- sh -ec '
            run() {{ "$@" & echo $! >>tids; wait $! || true; }}
            run dd if=/bin/ringside of=/mnt/file bs=64k conv=fsync
            run sockets talk 4
            run timing sleep 2 1
            run sh -c "trap : USR1; kill -USR1 \\$\\$; echo frames 12 >/dev/gadget; /bin/true; :"
            sleep 0.1'
        for name in printed fields; do
            echo 0 >{TRACING}/instances/$name/tracing_on
        done
        for name in printed fields; do
            grep -E "^ *[^ ]+-($(echo $(cat tids) | tr ' ' '|')) " \\
                {TRACING}/instances/$name/trace >$name
        done
    """, 600)
    tids = set(map(int, job.text("tids").split()))
    as_printed, as_fields = (ftrace_lines(job.text(name), tids) for name in ("printed", "fields"))
    events = [each for each in printed(ringside, job, "-e", "tracepoint")
              if each.get("tid") in tids]
    for name in COMPARED:
        short = name.split(":")[1]
        ours = [each for each in events if each["event"] == name]
        assert [each["tid"] for each in ours] == [tid for tid, _ in as_printed[short]] != [], name
        compared = sum(check_against_ftrace(each["args"], text, fields) for each, (_, text), (
            _, fields) in zip(ours, as_printed[short], as_fields[short], strict=True))
        assert compared >= len(ours), name


@pytest.mark.long
@pytest.mark.only("6.12", CHECKING)
def test_every_event_can_be_recorded_under_load(boot, kernel, load):
    guest = boot(private=True, memory_mib=1536)
    names = guest.run("""modprobe -a crc32c_generic ext4 null_blk 2>/dev/null || true
        ip link set lo up; ringside list --all""").out.split()
    assert len(names) > 500
    refused = []
    for first in range(0, len(names), 300):
        # As patterns, so that an event which may not be sampled gets only a warning.
        patterns = ",".join(f"{name[:-1]}[{name[-1]}]" for name in names[first:first + 300])
        job = guest.run(f"""ringside record -b 8M -e '+{patterns}' -- sh -ec '
            load mixed 2; load switch 50; sockets talk 4; disk deep /dev/vda 4 10'""", 1200)
        refused += re.findall(r"not recording '(.*)': (.*)\.", job.err)
        load(job, lossy="and lost 0." not in job.err)
    print(f"{len(names)} events on {kernel.name}; refused: {refused}")
    assert {cause for _, cause in refused} <= {"the kernel lets no one sample it"}
