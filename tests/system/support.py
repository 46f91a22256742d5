# SPDX-License-Identifier: MIT
"""What the system tests share: pieces of shell, pieces of SQL, and readers of ground truth."""
import json
import re

from harness import protobuf
from harness.built_kernels import FULL_KERNELS

MS = 1_000_000
MIB = 1 << 20
X86_KERNELS = "6.12", "latest", "5.10", "6.1", "6.12-rt"
CHECKING = "6.12-checking"
ALL_BUT_ARMHF = [name for name in FULL_KERNELS if "armhf" not in name]

# Leaves the collector's pid in $collector.
FIND_COLLECTOR = "collector=$(ringside status --json | sed -n 's/.*\"pid\": \\(.*\\),/\\1/p')"
# A signal takes effect some time after `kill` has returned.
STOP_COLLECTOR = "kill -STOP $collector; await in-state T $collector"
AWAIT_IDLE = "await status-has '\"running\": false'"
# A count or a number of milliseconds for a workload that must last until it is killed.
ENDLESS = 2_000_000_000

UNNAMED_THREADS = """select tid, thread.name from thread left join process using (upid)
    where tid != 0 and (ifnull(thread.name, '') = '' or ifnull(process.name, '') = '')"""


def most_counting_cpus(kernel):
    """QEMU cannot start a second CPU of every kernel while it counts instructions."""
    return 2 if kernel.name in ("6.12", "6.12-arm64") else 1


def numbers(text):
    """Returns a list of numbers for each line."""
    return [[int(word) for word in line.split()] for line in text.splitlines()]


def counts(job, name="status"):
    """Each CPU's counts, from a file with the output of `ringside status --json`."""
    return {cpu["cpu"]: cpu for cpu in json.loads(job.text(name))["cpus"]}


def renames(trace, pattern):
    """The events of `tasks count` and `timing mark`."""
    return trace.rows(f"""
        select ts, cpu, extract_arg(arg_set_id, 'newcomm') as name from ftrace_event
        where ftrace_event.name = 'task_rename'
            and extract_arg(arg_set_id, 'newcomm') glob '{pattern}' order by ts""")


def requests(trace, disk):
    arguments = "op sector bytes flags thread tid pid queued_ns requeues error cut".split()
    columns = ", ".join(f"extract_arg(arg_set_id, 'debug.{name}') as {name}" for name in arguments)
    return trace.rows(f"""select ts, dur, depth, slice.name, {columns} from slice
        join (select id as track_id, name as track_name from track) using (track_id)
        where track_name = '{disk} requests' order by ts""")


def counter(trace, name):
    return trace.rows(f"""select ts, value from counter join counter_track on
        counter_track.id = track_id where name = '{name}' order by ts, counter.id""")


def value_at(points, time):
    return [point.value for point in points if point.ts <= time][-1]


def gaps(trace):
    return trace.rows("""
        select ts, dur, cast(substr(track.name, 17) as int) as cpu,
            extract_arg(arg_set_id, 'debug.lost') as lost,
            extract_arg(arg_set_id, 'debug.groups') as shed
        from slice join track on track.id = track_id where slice.name = 'events lost'
        order by ts""")


def proc_field(text, name):
    return int(re.search(rf"^{re.escape(name)}:?\s+(\d+)", text, re.M)[1])


def own_packets(path):
    """The Ringside messages in a trace's first and last packets, or None where there is none."""
    packets = protobuf.decode(path.read_bytes())[1]
    found = (protobuf.decode(packet)[7274] for packet in (packets[0], packets[-1]))
    return [protobuf.decode(message[0]) if message else None for message in found]


def end_time(path):
    """Where a whole file's recording ends. Perfetto's trace_end() is only its last event."""
    [time] = protobuf.decode(protobuf.decode(path.read_bytes())[1][-1])[8]
    return time


def is_whole(path):
    last = own_packets(path)[1]
    return bool(last) and last[4] == [1]


def slices(trace, condition, *arguments):
    """Returns the slices on threads' tracks, each with its thread and the named arguments."""
    columns = "".join(f', extract_arg(arg_set_id, \'debug.{name}\') as "{name}"'
                      for name in arguments)
    return trace.rows(f"""select ts, dur, depth, name, tid, pid, thread {columns} from (
        select slice.*, tid, pid, thread.name as thread from slice
        join thread_track on thread_track.id = track_id join thread using (utid)
        left join process using (upid)) where {condition} order by ts""")


def open_slices(trace):
    return trace.column("select name from slice where dur < 0")


def assert_stamps_are_on_time(trace, brackets):
    """Each marker lies between the two times that `timing stamp` logged, to a microsecond."""
    stamps = trace.column("select ts from slice where name = 'stamp' order by ts")
    assert len(stamps) == len(brackets) > 0
    for stamp, (before, after) in zip(stamps, brackets):
        assert before - 1000 <= stamp <= after + 1000


def described_tracks(path):
    """Yields the name of each named track in the file, and that of its parent or None."""
    names = {}
    for packet in protobuf.decode(path.read_bytes())[1]:
        for track in map(protobuf.decode, protobuf.decode(packet)[60]):
            names[track[1][0]] = b"".join(track[2]).decode() or "a task"
            if track[2]:
                parent = names[track[5][0]] if track[5] else None
                yield {"name": names[track[1][0]], "parent": parent}


def printed(ringside, job, *options, name="trace.pftrace"):
    """The events of a guest's trace, as `ringside print --json` gives them."""
    lines = ringside("print", job.folder / name, "--json", *options).out.splitlines()
    return [json.loads(line) for line in lines]
