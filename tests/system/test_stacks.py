# SPDX-License-Identifier: MIT
"""Stacks of samples, waits, allocations and locks, against programs whose stacks are known.

Most of the guests count instructions. On a loaded host, the sampler skips samples, and a short
sleep can be over before its thread has left the CPU."""
import re
import struct
from collections import Counter

import pytest

from harness import protobuf
from stacks import compile_special, functions, samples, waits
from support import ENDLESS, MS, numbers, open_slices, slices
from test_kernel_work import SLOW_DISK


def unwindings(kernel):
    """Debian's armhf is Thumb code, which has no frame pointers."""
    return ["dwarf"] if kernel.arch.debian == "armhf" else ["dwarf", "fp"]


def test_samples_are_in_proportion(counted_guest, kernel, load):
    for unwinding in unwindings(kernel):
        job = counted_guest.run(f"""ringside record -e sched --stacks cpu -F 1999 \
            --unwind {unwinding} -p command -- stacks shares 600""")
        found = samples(load(job))
        assert {sample.thread for sample in found} <= {"stacks", "ringside"}
        burning = [sample.stack for sample in found
                   if sample.stack[0] in ("half", "third", "sixth")]
        counts = Counter(stack[0] for stack in burning)
        assert len(burning) > 500
        for name, share in ("half", 1 / 2), ("third", 1 / 3), ("sixth", 1 / 6):
            assert counts[name] / len(burning) == pytest.approx(share, abs=0.03), unwinding
        # In a prologue, frame pointers skip the caller.
        assert sum(stack[1] == "shares" and "main" in stack for stack in burning) \
            >= len(burning) - (3 if unwinding == "fp" else 0), unwinding


def test_a_sample_in_the_kernel_has_both_halves(counted_guest, load):
    trace = load(counted_guest.run("""
        dd if=/dev/urandom of=/dev/null bs=64k &
        await in-state R $! dd
        # Under KASAN the collector is slow, and a smaller ring would overflow.
        ringside record --stacks cpu -F 499 -b 8M -- sleep 0.2
        kill $!
    """))
    inside = [sample for sample in samples(trace)
              if sample.thread == "dd" and "vfs_read" in sample.stack]
    assert len(inside) > 20
    assert all(sample.files[0] == "/kernel" and "/bin/busybox" in sample.files for sample in inside)
    assert not any(name.startswith(("rs_stack", "take_sample"))
                   for sample in inside for name in sample.stack)
    assert trace.value("select count(*) from stack_profile_frame where ifnull(name, '') = ''") == 0


def test_a_thread_that_sleeps_with_a_lock(counted_guest, load):
    job = counted_guest.run("ringside record --stacks offcpu,waker -p command -- stacks hold 8")
    trace = load(job)
    naps = [wait for wait in waits(trace) if "nap_with_lock" in functions(wait.stack)]
    assert len(naps) == 8 and {wait.thread for wait in naps} == {"holder0"}
    assert all(wait.waker == "interrupt" and functions(wait.waker_stack)[-1] == "[interrupt]"
               and "hrtimer_wakeup" in wait.waker_stack for wait in naps)
    assert all("nanosleep" in wait.name and "main" in functions(wait.stack) for wait in naps)

    blocked = [wait for wait in waits(trace) if "take_the_lock" in functions(wait.stack)]
    logged = numbers(job.out)
    assert len(logged) == 3 * 8
    for tid, start, end in logged:
        # The log's time includes running and waiting for a CPU.
        awake = trace.value(f"""select sum(min(ts + dur, {end}) - max(ts, {start}))
            from thread_state join thread using (utid) where tid = {tid}
            and state glob 'R*' and ts < {end} and ts + dur > {start}""")
        inside = [wait for wait in naps + blocked if wait.tid == tid and start < wait.ts < end]
        assert sum(wait.dur for wait in inside) == pytest.approx(end - start - awake, abs=MS)
    for thread in {tid for tid, _, _ in logged}:
        truth = sum(end - start for tid, start, end in logged if tid == thread)
        assert sum(wait.dur for wait in naps + blocked if wait.tid == thread) \
            == pytest.approx(truth, rel=0.05)
    # The holder wakes one of them in each round, and that one wakes the other.
    assert sum(wait.waker == "holder0" and "let_go" in functions(wait.waker_stack)
               for wait in blocked) == 8
    assert all("take_the_lock < work < " in wait.stack for wait in blocked)
    assert not any("[cut]" in wait.stack or "ringside" in wait.stack for wait in naps)
    for nap, start in zip(naps, [start for tid, start, _ in logged if tid == naps[0].tid]):
        # The timer starts at the call, a little before the wait does.
        assert nap.ts + nap.dur >= start + 100 * MS
        assert trace.rows(f"""select state, blocked_function, dur from thread_state
            join thread using (utid) where tid = {nap.tid}
            and {nap.ts + nap.dur // 2} between ts and ts + dur""") \
            == [("S", naps[0].name, pytest.approx(nap.dur, abs=MS))]
    assert min(wait.dur for wait in waits(trace)) >= MS and open_slices(trace) == []


def test_a_wakeup_from_an_interrupt_is_not_the_interrupted_threads(counted_guest, load):
    trace = load(counted_guest.run(f"""ringside record --stacks waker --min-wait 10ms -- sh -c '
        stacks shares {ENDLESS} & sleep 0.1; sleep 0.1; sleep 0.1; kill $!'"""))
    sleeps = [wait for wait in waits(trace) if wait.thread == "sleep" and wait.dur > 90 * MS]
    assert len(sleeps) == 3 and all(wait.stack is None for wait in sleeps)
    assert all(wait.waker == "interrupt" and wait.waker_tid is None
               and not {"shares", "main"} & set(functions(wait.waker_stack)) for wait in sleeps)
    assert min(wait.dur for wait in waits(trace)) >= 10 * MS


def test_a_wait_that_outlasts_the_capture_is_cut(counted_guest, load):
    trace = load(counted_guest.run("""
        ringside record --stacks offcpu --background
        sleep 100 &
        sleep 0.5
        ringside stop
        kill $!
    """))
    assert [wait.cut for wait in waits(trace) if wait.thread == "sleep" and wait.dur > 200 * MS] \
        in ([1, None], [None, 1])
    assert open_slices(trace) == []


def test_a_stack_that_is_too_deep_is_marked(counted_guest, load):
    for size, is_cut in ("4k", True), ("32k", False):
        job = counted_guest.run(
            f"ringside record --stacks offcpu --unwind dwarf:{size} -- stacks deep 30")
        [names] = [functions(wait.stack) for wait in waits(load(job)) if "descend" in wait.stack]
        assert (names[-1] == "[cut]") == is_cut and ("main" in names) != is_cut
        # Eight frames fill 4k. One whose return address lies at its bottom names a ninth.
        assert names.count("descend") in (range(4, 10) if is_cut else [31])


@pytest.mark.long
@pytest.mark.only("6.12-armhf", "6.12-arm64")
def test_arm_code_by_its_frame_pointers(counted_guest, load, tmp_path):
    program = compile_special(tmp_path, "chain", "-marm", "-static", "-fno-omit-frame-pointer",
                              "-funwind-tables", for_kernel="6.12-armhf")
    job = counted_guest.run(f"""cp {counted_guest.share(program)} .
        ringside record --stacks offcpu -p command -- ./chain
        ringside record --stacks offcpu --unwind fp -p command -o fp -- ./chain""")
    assert any(re.search("nanosleep.* < f < g < main", wait.stack) for wait in waits(load(job)))
    # libc is still Thumb code, which cannot be followed, so the stack must be marked as cut.
    assert all(functions(wait.stack)[-1] == "[cut]" for wait in waits(load(job, "fp"))
               if "nanosleep" in wait.name)


def test_allocations_have_stacks(guest, load):
    """The program is mapped on the second CPU, which must be watched for that too."""
    trace = load(guest.run(
        "ringside record --stacks alloc -p command -b 16M -- taskset 2 stacks pipes 20"))
    made = slices(trace, "name = 'kmalloc'", "stack", "call_site")
    pipes = [functions(each.stack) for each in made if each.call_site == "alloc_pipe_info"]
    assert len(pipes) >= 20 and all(each.stack for each in made)
    assert all("alloc_pipe_info" in names and "make_pipes" in names for names in pipes)


@pytest.mark.only("6.12", "5.10", "6.1", "6.12-rt", "latest")
def test_remembered_kernel_frames_are_those_that_ftrace_finds(guest, load):
    job = guest.run("""
        instance=/sys/kernel/tracing/instances/stacks
        mkdir $instance
        echo 8192 >$instance/buffer_size_kb
        echo 1 >$instance/options/stacktrace
        for event in $instance/events/kmem/kmalloc*; do echo 1 >$event/enable; done
        ringside record -e kmalloc --stacks alloc --unwind fp -p command -b 16M -- sh -c '
            calls descriptors; mkdir again; cd again; calls descriptors' >/dev/null
        echo 0 >$instance/tracing_on
        cat $instance/trace >ftrace
        rmdir $instance
    """)
    theirs = {tuple(re.findall(r"=> ([\w.]+)", text))
              for text in job.text("ftrace").split("<stack trace>")}
    endings = {stack[first:] for stack in theirs for first in range(len(stack))}
    ours = Counter()
    for each in slices(load(job), "name = 'kmalloc'", "stack"):
        names = [name.split()[0] for name in functions(each.stack)]
        if "entry_SYSCALL_64_after_hwframe" in names:
            ours[tuple(names[:names.index("entry_SYSCALL_64_after_hwframe") + 1])] += 1
    assert sum(count > 1 for count in ours.values()) >= 5
    assert set(ours) - endings == set()


@pytest.mark.only("6.12", "6.12-arm64", "latest-arm64")
def test_lock_waits_have_stacks(counted_guest, load):
    trace = load(counted_guest.run(f"""
        {SLOW_DISK}
        ringside record --stacks lock --unwind fp -- calls contend /mnt/shared
        umount /mnt
        rmmod null_blk
    """))
    found = slices(trace, "name = 'lock wait' and thread = 'calls'", "stack", "caller")
    assert any("vfs_write" in functions(each.stack) for each in found)
    assert all(each.caller in functions(each.stack) for each in found if each.caller)


@pytest.mark.parametrize("mode, name", [("--flight 4M", "trace.pftrace"),
                                        ("--rotate 256k --keep 2", "last")])
def test_a_part_of_a_capture_has_names(counted_guest, load, mode, name):
    job = counted_guest.run(f"""
        stacks shares {ENDLESS} &
        await in-state R $! stacks
        ringside record --stacks cpu -F 499 --unwind dwarf:512 -e sys_getppid -b 16M {mode} -- \\
            sh -c 'for _ in 1 2 3 4 5 6 7 8; do calls count 3000; sleep 0.02; done'
        kill $!
        cp $(ls trace.*trace | head -n 1) last
    """)
    burning = [each.stack for each in samples(load(job, name)) if each.thread == "stacks"]
    assert burning and sum("shares" in stack for stack in burning) >= 0.9 * len(burning)


def test_a_cpu_that_comes_back_is_followed(guest, load):
    trace = load(guest.run(f"""
        # Samples go by the host's clock. On a busy host, more would overflow the ring.
        ringside record --stacks cpu -F 20 --unwind dwarf:512 --background
        echo 0 >/sys/devices/system/cpu/cpu1/online
        echo 1 >/sys/devices/system/cpu/cpu1/online
        # The collector follows that CPU's mappings once it has read of the return.
        await-flush
        taskset 2 stacks shares {ENDLESS} &
        await sh -c 'ringside report stacks --folded trace.pftrace |
            awk "/;shares/ {{ samples += \\$NF }} END {{ exit samples <= 10 }}"'
        kill $!
        ringside stop
    """))
    assert sum(each.cpu == 1 and "shares" in each.stack for each in samples(trace)) > 10


def test_lost_stacks_are_a_visible_gap(guest, load):
    job = guest.run("""ringside record -e sched --stacks offcpu -b 64k -- sh -c '
        kill -STOP $PPID; timing switch 300; kill -CONT $PPID'""")
    trace = load(job, lossy=True)
    assert any(groups.startswith("stacks") for groups in trace.column("""select
        extract_arg(arg_set_id, 'debug.groups') from slice where name = 'events lost'"""))
    assert open_slices(trace) == []


def test_a_process_whose_main_thread_left_earlier(counted_guest, load):
    job = counted_guest.run("""
        stacks orphan &
        await in-state Z $!
        ringside record -e sched -p $! --stacks offcpu -d 300ms
        kill $!
    """)
    stacks = [wait.stack for wait in waits(load(job)) if wait.thread == "stacks"]
    assert stacks and all("descend < outlive" in stack for stack in stacks)


@pytest.mark.only("6.12")
def test_stacks_are_in_the_fields_of_perfettos_flame_graphs(counted_guest, gadget, load):
    job = counted_guest.run(f"""
        {gadget(counted_guest)}
        ringside record --stacks cpu,offcpu,alloc,probe --probe kernel:gadget_nap -p command -- \\
            sh -c 'sleep 0.01; echo nap 10 >/dev/gadget; exec timing sleep 1 10'
        rmmod gadget
        ringside cut trace.pftrace -o copy
        for pattern in gadget_nap gadget; do
            ringside report stacks --kind offcpu --folded --include $pattern trace.pftrace
        done
    """)
    by_name, by_module = job.out.splitlines()[-2:]
    assert by_name == by_module and ";gadget_nap [gadget];" in by_name

    for name in "trace.pftrace", "copy":
        trace = load(job, name)
        packets = [protobuf.decode(each) for each in protobuf.decode(trace.path.read_bytes())[1]]
        assert not any(protobuf.decode(each)[6] for packet in packets for each in packet[66])
        events = [protobuf.decode(each) for packet in packets for each in packet[11]]
        weights = [struct.unpack("<d", event[57][0])[0] if event[57] else None
                   for event in events if event[56]]
        assert Counter(weights) == Counter(trace.column("""
            select iif(category = 'wait', dur, extract_arg(arg_set_id, 'debug.bytes')) from slice
            where extract_arg(arg_set_id, 'debug.stack') is not null"""))
        assert trace.value("select value from stats where name = 'unknown_extension_fields'") == \
            sum(len(event[56]) + len(event[57]) for event in events)
        assert trace.column("""select t.name from slice join thread_track t on t.id = track_id
            where category = 'wait' order by ts""")[-1] == "sleeper waits"
