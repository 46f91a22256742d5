# SPDX-License-Identifier: MIT
"""What a board and its programs already emit: the log, trace_marker, files, packets, counters."""
import json
import re
from collections import Counter

import pytest

from boards import assert_says, doctor, refusal
from harness.built_kernels import KERNELS
from harness.host import run
from stacks import compile_special, functions
from support import MS, X86_KERNELS, counter, numbers, printed, slices

TRACING = "/sys/kernel/tracing"


def instants(trace, name, *arguments):
    columns = "".join(f", extract_arg(arg_set_id, 'debug.{each}') as {each}" for each in arguments)
    return trace.rows(f"select ts {columns} from slice where name = '{name}' order by ts")


def values(trace, name):
    return [point.value for point in counter(trace, name)]


@pytest.mark.kernels("6.12", "6.12-armhf")
def test_messages_of_the_log_are_at_their_true_times(counted_guest, gadget, load, ringside):
    job = counted_guest.run(f"""
        {gadget(counted_guest)}
        echo too early >/dev/kmsg
        ringside record -e +gadget:gadget_frame -- sh -c '
            echo log 20 >/dev/gadget; echo "<3>from a script" >/dev/kmsg'
        echo 1 >/sys/module/printk/parameters/time; dmesg -r >dmesg
        rmmod gadget
    """)
    trace = load(job)
    *messages, last = instants(trace, "log", "message", "level")
    assert [(each.message, each.level) for each in messages] \
        == [(f"gadget: message {seq}\twith \\ and é", "info") for seq in range(20)]
    assert (last.message, last.level) == ("from a script", "err")
    # The kernel dates a message to the microsecond.
    frames = [each.ts for each in instants(trace, "gadget:gadget_frame")]
    for message, before, after in zip(messages, frames[::2], frames[1::2], strict=True):
        assert before - 2000 < message.ts < after + 2000
    assert printed(ringside, job, "-e", "log")[-1]["args"] \
        == {"message": "from a script", "level": "err"}

    # dmesg's own copy lines up with the recording, whichever comes first in the merge.
    ringside("import", job.folder / "dmesg", "-o", "dmesg")
    for order in 1, -1:
        ringside("merge", *[job.folder / "trace.pftrace", "dmesg"][::order], "-o", job.folder / "m")
        ours, theirs = (each.ts for each in instants(load(job, "m"), "log", "message")
                        if each.message == "from a script")
        assert abs(ours - theirs) < 5000


def test_the_log_reaches_a_snapshot_and_can_be_left_out(guest, load):
    job = guest.run("""
        ringside record --flight 1M -- sh -c 'echo kept >/dev/kmsg'
        ringside record -e -log -o without -- sh -c 'echo unwanted >/dev/kmsg'
    """)
    assert "kept" in [each.message for each in instants(load(job), "log", "message")]
    assert instants(load(job, "without"), "log") == []


@pytest.mark.kernels("6.12", "latest")
def test_writes_to_trace_marker_are_markers(guest, load):
    job = guest.run(f"""
        mkdir {TRACING}/instances/other
        ringside record -- sh -ec '
            exec 3>{TRACING}/trace_marker
            echo "B|$$|frame" >&3; echo "C|$$|depth|3" >&3
            echo "hit latency threshold (120 > 100)" >&3; echo -n E >&3
            echo "G|$$|queue|job|1" >&3; echo "N|$$|queue|tick" >&3; echo "H|$$|queue|1" >&3
            echo elsewhere >{TRACING}/instances/other/trace_marker; echo $$'
        grep -c tracing_mark_write {TRACING}/trace >seen; echo >{TRACING}/trace
        rmdir {TRACING}/instances/other
        echo 0 >{TRACING}/tracing_on
    """)
    notes = doctor(guest)["note"]
    guest.run(f"echo 1 >{TRACING}/tracing_on")
    assert_says(notes, "tracing_on is 0")
    trace = load(job)
    assert [(each.name, each.depth, each.tid) for each in slices(trace, "category = 'marker'")] \
        == [(name, depth, int(job.out)) for name, depth in (
            ("frame", 0), ("hit latency threshold (120 > 100)", 1), ("elsewhere", 0))]
    assert trace.rows("""select slice.name, dur > 0 from slice join track on track.id = track_id
        where track.name = 'queue' order by ts""") == [("job", 1), ("tick", 0)]
    assert values(trace, "depth") == [3] and job.text("seen") == "7\n" and "Skip" not in job.err


@pytest.mark.kernels("6.12", "6.12-armhf")
@pytest.mark.parametrize("level", ["-O2", "-O0"])
def test_static_probes(guest, kernel, load, tmp_path, level):
    # <sys/sdt.h> is the same for every architecture.
    program = compile_special(tmp_path, "static_probes", level, "-funwind-tables", "-idirafter",
                              f"/usr/include/{run('gcc', '-print-multiarch').strip()}",
                              *["-marm"] * (kernel.arch.debian == "armhf"), for_kernel=kernel.name)
    job = guest.run(f"""
        cp {guest.share(program)} /bin; static_probes
        ringside record --probe 'usdt:static_probes:shop:*' --stacks probe -- static_probes
        static_probes
    """)
    assert job.out == "0\n1\n0\n"
    names = [f"arg{index}" for index in range(8)]
    found = slices(load(job), "category = 'probe'", *names, "stack")
    assert [(each.name, *(value for name in names if (value := getattr(each, name)) is not None))
            for each in found] == [
        ("shop:sale", 0, 0, 10, 1010, 7), ("shop:sale", 1, -1, 20, 1030, 7),
        ("shop:sale", 2, -2, 30, 1060, 7), ("shop:many", 1, 2, 3, 4, 5, 6, 7, -1),
        ("shop:close", 1), ("shop:close", 2)]
    assert functions(found[0].stack)[1] == "main"
    assert_says(refusal(guest, "ringside record --probe usdt:static_probes:shop:sael"),
                "Did you mean 'shop:sale'")


@pytest.mark.only(*X86_KERNELS)
def test_patterns_of_probes(driven, load):
    job = driven.run("""
        ringside record -p command --probe 'kernel:gadget_send_f*' --probe 'kernel:gadget:*_na?' \\
            --probe 'user:libc:getpp*' --probe 'kernel:__switch_t[o]' -d 1ms -- true || echo refused
        ringside record -p command --probe 'kernel:gadget_send_f*' --probe 'kernel:gadget:*_na?' \\
            --probe 'user:libc:getpp*' -- sh -c '
                echo frames 1 >/dev/gadget; echo nap 1 >/dev/gadget; markers many 1 >/dev/null'
    """)
    assert job.out == "refused\n"
    assert_says(job.err, "warning: cannot probe '__switch_to'", "nothing that --probe")
    assert [each.name for each in slices(load(job), "category = 'probe'")] \
        == ["gadget_send_frames", "gadget:gadget_nap", "getppid", "getppid"]
    assert_says(refusal(driven, "ringside record --probe 'kernel:vfs_*'"), "over 32 probes")
    assert_says(refusal(driven, "ringside record --probe 'user:libc:zzz*'"), "matches nothing")


def test_polled_files_and_thermal_zones(driven, load):
    """A FIFO without a writer is a file whose read never ends."""
    job = driven.run("""
        has() { ringside print trace.pftrace -e counter 2>/dev/null | grep -q "$1"; }
        say() { echo "$1" >new; mv new level; }
        mkfifo stuck; say -5; echo heat 45500 >/dev/gadget
        ringside record -e +thermal --poll level=level@5ms --poll never=stuck --background \\
            --poll total=/proc/meminfo#MemTotal --poll max=/proc/sys/fs/file-nr#3@1s
        until has 'level value=-5' && has 'Temperature value=45.5'; do sleep 0.1; done
        say '1.25 V'; echo heat 71000 >/dev/gadget
        until has 'level value=1.25' && has 'Temperature value=71' && has 'fan.*value=7'; do
            sleep 0.1
        done
        timing sleep 1 1 >/dev/null
        ringside stop
        awk '/MemTotal/ { print $2 }' /proc/meminfo; cut -f3 /proc/sys/fs/file-nr
        await sh -c '! pidof ringside-poll >/dev/null'
    """)
    trace = load(job)
    [total], [most] = numbers(job.out)
    for name, expected in ("level", [-5, 1.25]), ("total", [total]), ("max", [most]), \
            ("never", []), ("gadget Temperature", [45.5, 71]), \
            ("gadget-fan Cooling Device", [4, 7]):
        assert list(dict.fromkeys(values(trace, name))) == expected
    assert trace.value("select count(*) from thread where name = 'sleeper'") == 1
    for option, *words in ("a=/no/such", "No such file"), ("a=/dev/zero", "a device"):
        assert_says(refusal(driven, f"ringside record --poll {option}"), *words)


@pytest.mark.kernels("6.12", "latest", "6.12-armhf")
def test_the_network(guest, kernel, load):
    has_ipv6 = kernel.name in KERNELS
    job = guest.run(f"""
        ip link set lo up
        ringside record -e +net,+syscall --background
        grep lo: /proc/net/dev >before
        sockets talk 4; sockets talk {6 if has_ipv6 else 4}; sockets miss 3; sockets retransmit
        ip link set lo down
        grep lo: /proc/net/dev >after
        ringside stop
    """)
    trace = load(job)
    [v4], [v6], [repeated] = numbers(job.out)
    host6 = "[::1]" if has_ipv6 else "127.0.0.1"
    calls = slices(trace, "thread = 'sockets' and name glob 'sys_*'", "peer", "path")
    expected = []
    for host, port in ("127.0.0.1", v4), (host6, v6):
        client, server = f"{host}:{port} -> {host}:5000", f"{host}:5000 -> {host}:{port}"
        expected += [("sys_bind", f"{host}:5000 -> *"), ("sys_listen", f"{host}:5000 -> *"),
                     ("sys_connect", client), ("sys_accept4", server), ("sys_write", client),
                     ("sys_read", server), ("sys_getsockname", client)]
    assert [(call.name, call.peer) for call in calls if call.peer][:14] == expected
    assert all(call.path.startswith("socket:") for call in calls if call.peer)

    grown = [new - old for old, new in zip(*(
        map(int, job.text(name).split(":")[1].split()) for name in ("before", "after")))]
    for direction, (size, count) in ("received", grown[:2]), ("sent", grown[8:10]):
        assert values(trace, f"lo packets {direction}")[-1] == count
        # The loopback driver of later kernels leaves its 14 bytes of header out of its own count.
        assert values(trace, f"lo bytes {direction}")[-1] in (size, size + 14 * count)
    drops = Counter((each.reason, each.bytes) for each in instants(trace, "kfree_skb", "reason",
                    "bytes", "location") if "udp" in each.location)
    assert drops == {("NO_SOCKET" if kernel.name != "5.10" else None, 108): 3}
    client = f"127.0.0.1:{v4} -> 127.0.0.1:5000"
    assert [(each.oldstate, each.newstate) for each in instants(
        trace, "inet_sock_set_state", "oldstate", "newstate", "peer") if each.peer == client][0] \
        == ("TCP_SYN_SENT", "TCP_ESTABLISHED")
    assert {(each.state, each.peer) for each in instants(trace, "tcp_retransmit_skb", "state",
            "peer")} >= {("TCP_SYN_SENT", f"127.0.0.1:{repeated} -> 127.0.0.1:5000")}


@pytest.mark.long
@pytest.mark.only("6.12-arm64", "latest-arm64")
def test_hardware_counters(counted_guest, load, ringside):
    """QEMU counts an instruction and a cycle for each nanosecond that a CPU is not idle."""
    job = counted_guest.run("""ringside record --pmu cycles,instructions -- sh -c '
        load compute 3000 & load switch 300; wait' >/dev/null""")
    path = job.folder / "trace.pftrace"
    rows = [row for row in json.loads(ringside("report", "threads", "--json", path).out)
            if row["name"] == "load"]
    assert len(rows) == 3 and rows[0]["running_ns"] > 100 * MS
    for row in rows:
        assert row["instructions"] == pytest.approx(row["running_ns"], rel=0.01)
        assert row["ipc"] == round(row["instructions"] / row["cycles"], 3) == pytest.approx(1, 0.01)
    assert load(job).value(f"""select max(value) from counter join thread_counter_track track
        on track.id = track_id join thread using (utid)
        where track.name = 'instructions' and tid = {rows[0]["tid"]}""") == rows[0]["instructions"]
    assert re.search(r"cycles +instructions +IPC", ringside("report", "threads", path).out)
    assert_says(refusal(counted_guest, "ringside record --pmu cache-misses"), "no such counter")


@pytest.mark.only(*X86_KERNELS)
def test_no_pmu(guest):
    assert_says(refusal(guest, "ringside record --pmu cycles"), "has no PMU")


@pytest.mark.kernels("6.12", "6.12-armhf")
def test_print_decodes_numbers(guest, ringside):
    job = guest.run("""ringside record -e +syscall,+signal -- sh -c '
        timing policies; disk deep /dev/vda 1 1; trap : USR1; kill -USR1 $$; : >made'""")
    events = printed(ringside, job)

    def names(event, key, **known):
        return {each["args"].get(f"{key}_name") for each in events
                if event in (each["event"], each.get("name"))
                and known.items() <= each["args"].items()}

    for thread, prio, name in ("fifo", 79, "FIFO 20"), ("rr", 79, "RR 20"), \
            ("batch", 120, "BATCH"), ("idle", 120, "IDLE"), ("other", 120, "OTHER"):
        assert names("sched_switch", "next_prio", next_comm=thread, next_prio=prio) == {name}
    assert names("block_rq_issue", "dev") == {"vda"}
    assert names("softirq_entry", "vec", vec=1) <= {"TIMER"} and None not in names(
        "softirq_entry", "vec")
    assert names("signal_deliver", "sig", sig=10) == {"SIGUSR1"}
    text = ringside("print", job.folder / "trace.pftrace").out
    assert re.search(r"sys_openat arg0=AT_FDCWD arg1=0x[0-9a-f]+ "
                     r"arg2=O_WRONLY\|O_CREAT\|O_TRUNC(\|O_LARGEFILE)? .*/made", text)
    assert 'next_prio="RR 20"' in text and " dev=vda " in text
