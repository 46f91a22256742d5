# SPDX-License-Identifier: MIT
"""Recordings that we write ourselves, as LTTng does on other machines and in other versions."""
import json
import re

import pytest

from ctf import PACKET, Recording
from harness.host import run
from support import gaps, is_whole, open_slices, requests, slices

US = 1000


def tell_story(recording, is_old):
    """Thread 11 of process 10 reads a file. Each event is a microsecond after the last."""
    times = iter(range(1000 * US, 10 ** 9, US))

    def add(event, /, **fields):
        recording.add(next(times), 0, event, **fields)

    def call(name, result, **fields):
        add(f"sys_{name}" if is_old else f"syscall_entry_{name}", **fields)
        add("exit_syscall" if is_old else f"syscall_exit_{name}", ret=result)

    prefix = "" if is_old else "kmem_"
    for tid in 10, 11:
        add("lttng_statedump_process_state", tid=tid, pid=10, ppid=0, name=f"t{tid}")
    add("lttng_statedump_file_descriptor", pid=10, fd=5, filename="/srv")
    add("lttng_statedump_block_device", dev=8 << 20, diskname="sda")
    add("lttng_statedump_end")
    recording.switch(next(times), 0, 0, 11, 0)
    call("openat", 6, dfd=5, filename="data", flags=0)
    call("dup2", 1, oldfd=6, newfd=1)
    call("close", 0, fd=6)
    call("read", -9, fd=6, count=1)
    call("newfstat", 0, fd=1)
    add("x86_exceptions_page_fault_user", address=4096, error_code=6)
    add(f"{prefix}kmalloc", call_site=0x1001, ptr=0x2000, bytes_alloc=64)
    add(f"{prefix}kfree", call_site=0x1001, ptr=0x2000)
    add("block_rq_issue", dev=8 << 20, sector=80, nr_sector=8, rwbs=4 | 32)
    recording.switch(next(times), 0, 11, 10, 2)
    add("irq_handler_entry", irq=14, name="ata")
    add("block_rq_complete", dev=8 << 20, sector=80, nr_sector=8, rwbs=4 | 32, error=0)
    add("sched_wakeup" if is_old else "sched_waking", comm="t11", tid=11, prio=20, target_cpu=0)
    add("irq_handler_exit", irq=14, ret=1)
    add("softirq_entry" if is_old else "irq_softirq_entry", vec=4)
    add("softirq_exit" if is_old else "irq_softirq_exit", vec=4)
    add("workqueue_execute_start", work=1, function=0x3000)
    add("workqueue_execute_end", work=1)
    add("signal_generate", sig=10, code=0, pid=11, group=0, result=0)
    add("power_cpu_frequency", state=800000, cpu_id=0)
    add("vendor_thermal", zone="soc", raw=b"\1\2", degrees=-5)
    recording.switch(next(times), 0, 10, 11, 1024 if is_old else 256)
    add("sched_process_fork", parent_comm="t11", parent_tid=11, parent_pid=10, child_comm="t11",
        child_tid=12, child_pid=12)
    recording.switch(next(times), 0, 11, 12, 130 if is_old else 2)
    call("write", 3, fd=1, count=3)
    add("sched_process_exit", comm="t12", tid=12, prio=20)
    recording.switch(next(times), 0, 12, 0, 64 if is_old else 16)
    recording.save()


@pytest.mark.parametrize("machine", [{}, {"release": "3.10.0", "order": "be", "bits": 32}], ids=str)
def test_kernel_events_get_our_tracks(ringside, opened, tmp_path, machine):
    tell_story(Recording(tmp_path / "session/kernel", **machine), is_old=bool(machine))
    done = ringside("import", "session", "-o", "trace")
    count = len(run("babeltrace2", tmp_path / "session").splitlines())
    assert f"Read {count} events" in done.err and is_whole(tmp_path / "trace")

    trace = opened("trace")
    assert trace.rows("""select tid, pid, end_state, priority from sched join thread using (utid)
        join process using (upid) where tid != 0 order by ts""") == [
        (11, 10, "D", 50), (10, 10, "R+", 50), (11, 10, "D", 50), (12, 12, "X", 50)]
    assert trace.rows("""select irq_context from thread_state join thread using (utid)
        where tid = 11 and state = 'R'""") == [(1,)]
    assert [(call.name, call.tid, call.path, call.errno)
            for call in slices(trace, "name glob 'sys_*'", "path", "errno")] == [
        ("sys_openat", 11, "/srv/data", None), ("sys_dup2", 11, "/srv/data", None),
        ("sys_close", 11, "/srv/data", None), ("sys_read", 11, None, "EBADF"),
        ("sys_fstat", 11, "/srv/data", None), ("sys_write", 12, "/srv/data", None)]
    assert [(each.op, each.bytes, each.flags, each.tid, each.dur)
            for each in requests(trace, "sda")] == [("read", 4096, "sync", 11, 3 * US)]
    assert {"IRQ (ata)", "BLOCK", "kmalloc", "kfree", "page fault", "0x3000", "signal_generate"} \
        <= set(trace.column("select name from slice"))
    assert trace.column("select value from counter join cpu_counter_track t on t.id = track_id") \
        == [800000]
    unknown = json.loads(ringside("print", "--json", "-e", "vendor_*", "trace").out)
    assert unknown["args"] == {"zone": "soc", "raw": "[1, 2]", "degrees": -5, "current_tid": 10}
    assert json.loads(ringside("report", "syscalls", "--json", "trace").out)["files"]

    for level in "session/kernel", "session/kernel/metadata", "session/kernel/channel_0":
        assert f"Read {count} events" in ringside("import", level, "-o", "again").err


def record_rare_events(folder):
    """Thread 21 runs exec, and so takes over the tid of process 20."""
    recording = Recording(folder)
    recording.add(US, 0, "lttng_statedump_process_state", tid=20, pid=20, ppid=0, name="t20")
    recording.add(2 * US, 0, "lttng_statedump_process_state", tid=21, pid=20, ppid=0, name="t21")
    recording.add(3 * US, 0, "lttng_statedump_end")
    recording.switch(4 * US, 0, 0, 21, 0)
    for step, (event, fields) in enumerate([
            ("sched_migrate_task", dict(comm="t20", tid=20, prio=20, orig_cpu=0, dest_cpu=1)),
            ("x86_irq_vectors_reschedule_entry", dict(vector=253)),
            ("x86_irq_vectors_reschedule_exit", dict(vector=253)),
            ("kmem_mm_page_alloc", dict(pfn=7, order=2)), ("kmem_mm_page_free", dict(pfn=7)),
            ("syscall_entry_socket", dict(family=2)), ("syscall_exit_socket", dict(ret=3)),
            ("syscall_entry_write", dict(fd=3)), ("syscall_exit_write", dict(ret=0)),
            ("sched_process_exec", dict(filename="/bin/next", tid=20, old_tid=21))], 5):
        recording.add(step * US, 0, event, **fields)
    return recording.save()


def test_rarer_kernel_events(ringside, opened, tmp_path):
    record_rare_events(tmp_path / "kernel")
    ringside("import", "kernel", "-o", "trace")
    trace = opened("trace")
    assert [(call.name, call.path) for call in slices(trace, "name glob 'sys_*'", "path")] == [
        ("sys_socket", None), ("sys_write", "socket:")]
    assert trace.value("select name from thread where tid = 20") == "next"
    printed = ringside("print", "trace").out
    assert [word for word in ("sched_migrate_task", "reschedule", "16384")
            if word not in printed] == [], printed


def record_two_threads(folder, contexts):
    """Their slices interleave on one CPU, and the first ends on another."""
    user = Recording(folder / "ust/uid/0", domain="ust", contexts=contexts)
    for time, cpu, tid, name, fields in [
            (110, 0, 5, "qtcore:load_entry", {"file": "naïve ☃".encode("utf-16-le"), "size": 1}),
            (210, 0, 6, "qtcore:load_entry", {"file": "Ā一".encode("utf-16-le"), "size": 2}),
            (220, 0, 6, "app:step_begin", {}), (230, 0, 6, "app:step_end", {}),
            (240, 0, 6, "app:lonely_end", {}), (310, 1, 5, "qtcore:load_exit", {"size": 3}),
            (320, 0, 6, "qtcore:load_exit", {"size": 4})]:
        user.add(time * US, cpu, name, **fields, **{each: tid for each in contexts})
    return user.save()


def record_their_switches(folder):
    kernel = Recording(folder / "kernel")
    switches = (100, 0, 0, 5), (200, 0, 5, 6), (300, 1, 0, 5), (400, 0, 6, 0)
    for time, cpu, prev, following in switches:
        if following:
            kernel.add(time * US - 1, cpu, "lttng_statedump_process_state", tid=following,
                       pid=following, ppid=0, name=f"t{following}")
        kernel.switch(time * US, cpu, prev, following)
    return kernel.save()


@pytest.mark.parametrize("way", ["context", "kernel trace", "merge", "merge with context"])
def test_user_events_land_on_their_threads(ringside, opened, tmp_path, way):
    record_two_threads(tmp_path / "user", ("vtid",) if "context" in way else ())
    if way != "context":
        record_their_switches(tmp_path / ("user" if way == "kernel trace" else "other"))
    ringside("import", "user", "-o", "trace")
    if "merge" in way:
        ringside("import", "other", "-o", "kernel")
        ringside("merge", "kernel", "trace", "-o", "trace")
    trace = opened("trace")
    assert [(each.ts // US, each.dur // US, each.name, each.tid, each.file, each.size)
            for each in slices(trace, "category = 'user'", "file", "size")] == [
        (110, 200, "qtcore:load", 5, "naïve ☃", 1), (210, 110, "qtcore:load", 6, "Ā一", 2),
        (220, 10, "app:step", 6, None, None), (240, 0, "app:lonely_end", 6, None, None)]
    assert trace.column("select tid from thread where tid != 0 order by tid") == [5, 6]


def test_without_any_thread_there_is_a_track_for_each_cpu(ringside, opened, tmp_path):
    record_two_threads(tmp_path / "user", ())
    ringside("import", "user", "-o", "trace")
    trace = opened("trace")
    assert trace.rows("""select track.name, count(*) from slice join track on track.id = track_id
        group by 1""") == [("User events Cpu 0", 4), ("User events Cpu 1", 1)]
    assert open_slices(trace) == []


def record_switches(folder, count, gap=None):
    recording = Recording(folder)
    for step in range(count):
        for cpu in 0, 1:
            if gap and (cpu, step) == (1, count // 2):
                recording.new_packet(cpu, **gap)
            recording.switch((step + 1) * US + cpu * 500, cpu, cpu * 2 + 1 + step % 2,
                             cpu * 2 + 2 - step % 2)
    return recording.save()


@pytest.mark.parametrize("gap, lost, words", [({"lost": 70}, 70, "discarded 70 events"),
                                              ({"skipped": 2}, 2, "2 packets are missing")])
def test_a_loss_is_a_visible_gap(ringside, opened, tmp_path, gap, lost, words):
    record_switches(tmp_path / "kernel", 20, gap)
    assert words in ringside("import", "kernel", "-o", "trace").err
    [shown] = gaps(opened("trace", lossy=True))
    assert (shown.cpu, shown.lost) == (1, lost) and shown.dur > 0


@pytest.mark.parametrize("damage", ["cut", "garbled", "header"])
def test_a_damaged_stream_spares_the_rest(ringside, opened, tmp_path, damage):
    record_switches(tmp_path / "kernel", 400)
    stream = tmp_path / "kernel/channel_1"
    data = stream.read_bytes()
    at = {"cut": 0, "garbled": 3 * PACKET + 76, "header": 3 * PACKET}[damage]
    stream.write_bytes(data[:at] + b"\xff" * 200 + data[at + 200:] if at
                       else data[:3 * PACKET + 99])
    assert "channel_1 is damaged" in ringside("import", "kernel", "-o", "trace", status=1).err
    sound, damaged = opened("trace").column("select count(*) from sched group by cpu order by cpu")
    assert sound > 400 and 200 < damaged < 300 and not is_whole(tmp_path / "trace")

    (tmp_path / "earlier").write_text("earlier")
    assert "is left as it was" in ringside("import", "kernel", "-o", "earlier", status=1).err
    assert [path.read_text() for path in tmp_path.glob("*earlier*")] == ["earlier"]


def test_what_cannot_be_read_at_all(ringside, tmp_path):
    assert "no CTF trace" in ringside("import", ".", "-o", "trace", status=1).err
    record_switches(tmp_path / "kernel", 2)
    (tmp_path / "kernel/metadata").write_text("/* CTF 1.8 */ trace {")
    # The library's parser leaks when it fails.
    assert "kernel/metadata" in ringside("import", "kernel", "-o", "trace", status=1,
                                         env={"ASAN_OPTIONS": "detect_leaks=0"}).err
    assert not (tmp_path / "trace").exists()


def test_a_qt_string_has_the_traces_byte_order(ringside, tmp_path):
    """Each of these letters is another one if its bytes are swapped."""
    for order in "le", "be":
        recording = Recording(tmp_path / order, domain="ust", order=order)
        recording.add(US, 0, "qtcore:open", file="一Āa".encode(f"utf-16-{order}"))
        recording.save()
        ringside("import", order, "-o", "trace")
        assert "一Āa" in ringside("print", "trace").out


def test_calls_before_the_state_dump_are_their_threads(ringside, opened, tmp_path):
    recording = Recording(tmp_path / "kernel")
    recording.switch(US, 0, 0, 21)
    recording.add(2 * US, 0, "syscall_entry_read", fd=3)
    recording.add(3 * US, 0, "syscall_exit_read", ret=1)
    for tid, name in (20, "server"), (21, "t21"):
        recording.add(tid * US, 0, "lttng_statedump_process_state", tid=tid, pid=20, ppid=1,
                      name=name)
    recording.add(30 * US, 0, "lttng_statedump_end")
    recording.save()
    ringside("import", "kernel", "-o", "trace")
    trace = opened("trace")
    assert [(call.tid, call.pid, call.dur) for call in slices(trace, "name = 'sys_read'")] \
        == [(21, 20, US)]
    assert trace.column("select name from process where pid = 20") == ["server"]


@pytest.mark.parametrize("minor, offset", [(1, 100), (8, 0)])
def test_old_names_and_priorities(ringside, opened, tmp_path, minor, offset):
    """LTTng 2.1 put no quotes round a name, and did not lower a wakeup's priority by 100."""
    recording = Recording(tmp_path / "kernel", release="3.2.0")
    recording.switch(US, 0, 0, 5)
    for step, prio in (2, 120), (3, 10):
        recording.add(step * US, 0, "sched_wakeup", comm="woken", tid=step + 10,
                      prio=prio - 100 + offset, target_cpu=0)
    recording.switch(9 * US, 0, 5, 0)
    recording.metadata = recording.metadata.replace(
        "env {", f"env {{ tracer_major = 2; tracer_minor = {minor};")
    if minor == 1:
        recording.metadata = re.sub(r'{ name = "(\w+)"', r"{ name = \1", recording.metadata)
    recording.save()
    ringside("import", "kernel", "-o", "trace")
    assert "t5" in ringside("report", "threads", "trace").out
    assert opened("trace").column("""select extract_arg(arg_set_id, 'prio') from ftrace_event
        where name = 'sched_waking' order by ts""") == [120, 10]
