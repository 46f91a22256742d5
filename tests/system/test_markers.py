# SPDX-License-Identifier: MIT
"""The marker device, its header and `ringside mark`."""
import pytest

from harness import host
from support import MS, numbers, open_slices, requests, slices
from test_faults import FILE_ON_DISK


def counter_values(trace, name):
    return trace.column(f"""select value from counter join counter_track track
        on track.id = track_id where name = '{name}' order by ts""")


def arrows(trace):
    return trace.rows("""select source.name, target.name as target from flow
        join slice source on source.id = slice_out join slice target on target.id = slice_in
        order by target.ts""")


@pytest.mark.kernels("6.12", "6.12-armhf")
def test_every_kind_of_marker(guest, load):
    job = guest.run("ringside record -e +syscall -- markers every-kind")
    trace = load(job)
    found = slices(trace, "category = 'marker'", "cut")
    assert [(each.name, each.depth, each.thread, each.cut) for each in found] == [
        ("outer", 0, "markers", None), ("in|ner", 1, "markers", None),
        ("first", 0, "markers", None), ("second", 0, "helper", None),
        ("third", 0, "markers", None), ("n" * 400, 0, "markers", None),
        ("unfinished", 0, "markers", 1)]
    [[before, after]] = numbers(job.out)
    assert before < found[1].ts < found[1].ts + 5 * MS < found[1].ts + found[1].dur < after
    assert arrows(trace) == [("first", "second"), ("second", "third")]
    assert found[4].pid != found[0].pid
    assert counter_values(trace, "level") == [-2.0 ** 63, 42]

    one, two = trace.rows("""select ts, dur, pid from slice join process_track track
        on track.id = track_id join process using (upid) where slice.name = 'job' order by ts""")
    assert one.ts < two.ts < found[3].ts < one.ts + one.dur < two.ts + two.dur
    assert one.pid == found[0].pid and open_slices(trace) == [] and "Skipped" not in job.err


def test_an_idle_marker_makes_no_system_call(guest, load):
    job = guest.run("""
        ringside record -e syscall -o idle.pftrace -- markers many 1000
        ringside record -e syscall,marker -- markers many 1000
        rmmod ringside
        markers many 1000
        markers every-kind >/dev/null
        insmod /ringside.ko
        markers many 1000
        echo 'I|1|nobody listens' >/dev/ringside-marker
    """)
    assert job.out == "0\n1\n0\n0\n"
    for name, expected in ("idle.pftrace", 0), ("trace.pftrace", 3000):
        names = [call.name for call in slices(load(job, name), "name glob 'sys_*' and "
                                              "thread = 'markers'")]
        first = names.index("sys_getppid")
        assert names.index("sys_getppid", first + 1) - first - 1 == expected


def test_a_running_program_follows_the_capture(guest, load):
    job = guest.run("""
        mkfifo cue answer
        markers on-cue <cue >answer &
        exec 3>cue 4<answer
        ask() { echo $1 >&3; read -r reply <&4; echo $reply; }
        ask before
        ringside record --background
        ask during
        markers after-closing innocent
        markers after-closing /dev/urandom
        ringside stop
        ask after
        exec 3>&-
        wait
    """)
    assert job.out == "0\n1\n0\n" and job.text("innocent") == ""
    assert [each.name for each in slices(load(job), "category = 'marker'")] == \
        ["during", "before", "after", "before", "after"]


def test_bad_markers_are_counted_and_nothing_is_forged(guest, load):
    bad = ["hello", "B", "B|1|", "X|1|x", "C|1|x", "C|1|x|", "C|1|x|1y", "C|1|x|nan", "S|1|x|y",
           "B|one|x", "BB|1|x", "I|1|a\\0b", "P|1|x", "S|1|x|99999999999999999999"]
    job = guest.run(f"""
        say() {{ printf "$1" >/dev/ringside-marker; }}
        su user -c 'echo "I|1|denied" >/dev/ringside-marker' 2>/dev/null || echo denied
        cat /dev/ringside-marker 2>/dev/null || echo unreadable
        chmod 222 /dev/ringside-marker
        ringside record --background
        for text in {" ".join(f"'{text}'" for text in bad)}; do say "$text"; done
        say 'B|1|mine\\r\\n'
        say 's||shared|7'
        su user -c 'for text in "E|$PPID" "f||shared|7" "I|1|not init"; do
            echo "$text" >/dev/ringside-marker; done; echo $$'
        say 'C|1|ratio|0.25'
        say "I|1|$(printf '%0600d' 0)"
        say "C|1|$(printf '%0600d' 0)|1"
        say 'I|1|\\033[2J\\377'
        say E
        ringside stop
        echo $$
    """)
    *refusals, stranger, shell = job.out.split()
    assert refusals == ["denied", "unreadable"]
    assert f"Skipped {len(bad) + 1} malformed markers" in job.err
    trace = load(job)
    assert [(each.name, each.tid, each.depth) for each in slices(trace, "category = 'marker'")] == [
        ("mine", int(shell), 0), ("not init", int(stranger), 0),
        ("0" * 508 + "...", int(shell), 1), ("\x1b[2J\udcff", int(shell), 1)]
    assert counter_values(trace, "ratio") == [0.25]
    assert trace.value("select extract_arg(arg_set_id, 'debug.cut') from slice "
                       "where name = 'shared'") == 1


@pytest.mark.only("6.12")
def test_limits_are_stated_and_spoil_nothing_else(guest, load):
    job = guest.run("""
        ringside record -e marker --background
        markers past-limits
        markers serial 5000 0
        # The collector forgets its interned names at a flush, if they are too many.
        await-flush
        markers serial 5000 0
        ringside stop
    """)
    trace = load(job)
    assert "Skipped 8 markers past a limit: 128 nested" in job.err
    assert [each.depth for each in slices(trace, "name = 'nested'")] == list(range(128))
    assert [each.depth for each in slices(trace, "name = 'level again'")] == [0]
    assert trace.value("select count(*) from counter_track where name glob 'counter *'") == 1024
    assert [each.name for each in slices(trace, "name glob 'm[0-9]*'")] == \
        [f"m{serial}" for serial in range(5000)] * 2


def test_the_mark_command(guest, load):
    trace = load(guest.run("""
        ringside mark instant unheard
        ringside record -- sh -ec '
            ringside mark begin "a phase"
            ringside mark counter left -3
            ringside mark instant half
            sleep 0.1
            ringside mark counter left 1.5
            ringside mark end "a phase"'
    """))
    phase, half = trace.rows("""select name, ts, dur, extract_arg(arg_set_id, 'debug.cut') as cut
        from slice where category = 'marker' order by ts""")
    assert (phase.name, phase.cut, half.name, half.dur) == ("a phase", None, "half", 0)
    assert phase.ts < half.ts < half.ts + 100 * MS < phase.ts + phase.dur
    assert counter_values(trace, "left") == [-3, 1.5]


@pytest.mark.only("6.12")
def test_the_example_shows_a_stall_from_its_span_down_to_the_disk(guest, load):
    trace = load(guest.run(f"""
        {FILE_ON_DISK}
        ringside record -e +syscall,+fault -- server /mnt/data
        umount /mnt
    """))
    [span] = slices(trace, "name = 'start-up'")
    inside = f"tid = {span.tid} and ts between {span.ts} and {span.ts + span.dur}"
    on_file = [each for each in slices(trace, inside, "path") if each.path == "/mnt/data"]
    assert {"sys_openat", "sys_read", "sys_mmap", "major fault"} <= {each.name for each in on_file}
    fault = on_file[-1]
    [read] = [read for read in requests(trace, "vda") if fault.ts < read.ts < fault.ts + fault.dur]
    assert read.tid == span.tid
    assert trace.value(f"""select count(*) from slice where name glob 'IRQ (virtio*'
        and ts between {read.ts} and {read.ts + read.dur}""") > 0
    assert sorted(arrows(trace)) == sorted(
        [("ask", "enqueue"), ("enqueue", "look up"), ("look up", "use answer")] * 8)


USER_OF_THE_HEADER = """
#include <ringside/trace.h>
int NAME(void);
int NAME(void) { RINGSIDE_SCOPE("a"); RINGSIDE_SCOPE_FLOW("b", 1); ringside_end(); return 0; }
"""


@pytest.mark.parametrize("compiler, language, standard", [
    ("gcc", "c", "c99"), ("g++", "c++", "c++11"), ("g++", "c++", "c++20")])
def test_the_header_needs_nothing_else(tmp_path, compiler, language, standard):
    for name in "main", "other":
        (tmp_path / name).write_text(USER_OF_THE_HEADER.replace("NAME", name))
    host.run(compiler, f"-std={standard}", "-O2", "-Wall", "-Wextra", "-Wshadow", "-Wconversion",
             "-Werror", f"-I{host.PROJECT}/include", "-x", language, "main", "other", cwd=tmp_path)
    assert host.run("nm", "a.out", cwd=tmp_path).count("ringside_link_v1_") == 1
