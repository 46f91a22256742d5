# SPDX-License-Identifier: MIT
"""Planted faults: a trigger catches each, and `ringside explain` names its cause."""
import json
import re

import pytest

from harness.built_kernels import FULL_KERNELS
from harness.guest import in_guest
from planted import FAULTS, script
from support import CHECKING, FIND_COLLECTOR, MS, STOP_COLLECTOR, numbers, printed, slices

# The checking kernel's own work makes true delays of milliseconds, beside any planted one.
needs_quiet_kernel = pytest.mark.only(*(name for name in FULL_KERNELS if name != CHECKING))


@pytest.fixture
def stage(counted_guest, gadget):
    """A guest that counts instructions, with the test driver loaded."""
    counted_guest.run(gadget(counted_guest))
    yield counted_guest
    if counted_guest.is_sound:
        counted_guest.run("await grep -qx 0 /sys/module/gadget/refcnt; rmmod gadget")


@pytest.fixture
def explained(ringside):
    """explained(file, *options) is explain's JSON. The parts must sum to the whole, in order."""
    def explain(file, *options):
        delays = json.loads(ringside("explain", file, "--json", *options).out)
        for delay in delays:
            times = [part["ns"] for part in delay["parts"]]
            assert sum(times) == delay["total_ns"] and times == sorted(times, reverse=True)
        return delays

    return explain


def assert_is_the_truth(delay, job, name, kernel):
    fault, [[tid, total_ns, fault_ns]] = FAULTS[name], numbers(job.text(f"{name}.log"))
    # Linux 5.10 has no tracepoints for tasklets, so only the softirq has a name.
    who = "TASKLET" if name == "tasklet" and kernel.name == "5.10" else fault.who
    # The program's log also has its way into and out of the fault, which that kernel makes long.
    slack = 4 * MS if kernel.name == CHECKING else 0
    first = delay["parts"][0]
    shown = "\n".join([delay["text"], *(f"{part['ns']} {part['text']}" for part in delay["parts"])])
    assert (delay["name"], delay["tid"]) == ("audio", tid), shown
    assert (first["cause"], first["who"]) == (fault.cause, who), shown
    assert first["ns"] == pytest.approx(fault_ns, rel=0.05, abs=slack), shown
    assert delay["total_ns"] == pytest.approx(total_ns, rel=0.05, abs=slack), shown
    assert fault.chain in (None, tuple(link["name"] for link in first["chain"])), shown


@pytest.mark.parametrize("load", ["", "loaded"], ids=["quiet", "loaded"])
@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught_and_named(stage, explained, kernel, name, load):
    trigger = FAULTS[name].trigger
    job = stage.run(script(name, f"-e marker --trigger {trigger}", load))
    delay = explained(job.folder / f"{name}.0001.pftrace")[0]
    assert delay["trigger"] == trigger
    assert_is_the_truth(delay, job, name, kernel)
    assert sum(part["ns"] for part in delay["parts"] if part["cause"] == "unknown") < MS / 2


@pytest.mark.only("6.12", "6.12-arm64")
def test_faults_are_named_with_load_on_two_cpus(boot, gadget, explained):
    """QEMU runs such CPUs by turns, so only the names are judged here, and not the times. A turn
    often ends in the tick, which then truly lasts for all of the other CPU's turn."""
    guest = boot(private=True, cpus=2, counts_instructions=True)
    names = "inversion", "chain", "holder_reads", "loopback", "slow_work", "slow_network"
    job = guest.run("\n".join([gadget(guest), *(
        script(name, f"--trigger {FAULTS[name].trigger}", "loaded") for name in names)]))
    for name in names:
        first = next(part for part in explained(job.folder / f"{name}.0001.pftrace")[0]["parts"]
                     if part["who"] not in ("arch_timer", "local_timer"))
        assert (first["cause"], first["who"]) == (FAULTS[name].cause, FAULTS[name].who)


def test_a_healthy_run_fires_nothing(counted_guest, explained):
    """Audio sleeps for 1.9 ms at a time, by its own choice."""
    triggers = " ".join(f"--trigger {kind}:1ms:audio" for kind in (
        "timer", "wakeup", "runnable", "blocked", "slice", "softirq", "syscall"))
    job = counted_guest.run(f"""
        ringside record {triggers} --trigger irq:1ms -- planted healthy loaded >log""")
    assert [file.name for file in job.folder.glob("*.pftrace")] == ["trace.pftrace"]
    lateness = [ns for _, ns, _ in numbers(job.text("log"))]
    [worst] = explained(job.folder / "trace.pftrace", "-p", "audio")
    assert len(lateness) == 50 and worst["total_ns"] < MS


QUESTIONS = {
    "irqs_off": ["-p", "audio"],
    "inversion": [],
    "chain": ["--pid", "aud*"],
    "storm": ["--slice", "frame"],
    "slow_disk": ["--slice", "pread64"],
    "major_fault": [],
}


def test_a_plain_recording_is_explained_too(stage, kernel, explained, ringside):
    job = stage.run("\n".join(script(name, "-e +timer,+fault,+syscall") for name in QUESTIONS))
    for name, options in QUESTIONS.items():
        file = job.folder / f"{name}.pftrace"
        [delay] = [each for each in explained(file, *options) if each["name"] == "audio"]
        assert_is_the_truth(delay, job, name, kernel)
        if "--slice" not in options:
            time = re.search(r" at (\S+) s", delay["text"])[1]
            assert explained(file, "--at", time, "-p", delay["tid"]) == [delay]


def test_what_is_not_recorded_is_unknown_and_has_a_remedy(stage, explained):
    names = "preempt_off", "work_queued_late", "slow_work", "loopback"
    job = stage.run("\n".join(script(name, "") for name in names))
    for name in names:
        first = explained(job.folder / f"{name}.pftrace", "-p", "audio")[0]["parts"][0]
        if (first["cause"], first["who"]) != (FAULTS[name].cause, FAULTS[name].who):
            assert first["cause"] == "unknown" and "+timer" in first["record_with"], first


@needs_quiet_kernel
@pytest.mark.parametrize("name", ["inversion", "holder_reads", "preempt_off", "loopback"])
def test_with_events_lost_it_is_never_wrong(stage, ringside, explained, name):
    """The collector is stopped while a small ring fills."""
    fault = FAULTS[name]
    right, unknown = (fault.cause, fault.who), ("unknown", "")

    def causes_after(count):
        job = stage.run(f"""{fault.before}
            ringside record -e +timer,+workqueue -b 64k --background
            {FIND_COLLECTOR}; {STOP_COLLECTOR}
            timing switch {count} >/dev/null; planted {name} loaded >log
            kill -CONT $collector; ringside stop
            {fault.after}""")
        [[tid, _, fault_ns]] = numbers(job.text("log"))
        file = job.folder / "trace.pftrace"
        threads = json.loads(ringside("report", "threads", "--json", file).out)
        if tid not in {thread["tid"] for thread in threads}:
            return set()
        return {(part["cause"], part["who"]) for delay in explained(file, "--all", "-p", tid)
                for part in delay["parts"] if delay["tid"] == tid and part["ns"] > fault_ns / 10}

    # The gap begins after the fault with few switches, and before it with many. Halving the range
    # between those finds a gap that begins within it.
    few, many = 0, 2600
    runs = [causes_after(few), causes_after(many)]
    assert runs[0] == {right} and right not in runs[1]
    while many - few > 1:
        middle = (few + many) // 2
        runs.append(causes_after(middle))
        if right in runs[-1]:
            few = middle
        else:
            many = middle
    truths = {right, unknown}
    # If the record that names the function is lost, the thread that ran it is named instead.
    if name == "preempt_off":
        truths.add((fault.cause, "logger"))
    assert set().union(*runs) <= truths
    # Only a few switches lie within the loopback's fault, so no gap is sure to begin there.
    assert name == "loopback" or any(unknown in causes for causes in runs)


def test_a_sleep_across_a_gap_is_explained_only_from_the_end_of_that(counted_guest, explained,
                                                                     ringside):
    job = counted_guest.run("ringside record -e +timer -b 64k -- planted holder_floods >log")
    [[_, total_ns, _]] = numbers(job.text("log"))
    [delay] = explained(job.folder / "trace.pftrace", "-p", "audio")
    large = {(part["cause"], part["who"]): part["ns"] for part in delay["parts"] if part["ns"] > MS}
    assert delay["total_ns"] == pytest.approx(total_ns, rel=0.01)
    assert "may have been blocked" in delay["text"]
    assert large.pop(("waiting", "logger")) == pytest.approx(20 * MS, rel=0.05)
    assert large.pop(("timer", "logger")) <= 200 * MS and list(large) == [("unknown", "")]
    assert "may not show every delay" in ringside("explain", job.folder / "trace.pftrace").err


@pytest.mark.only("6.12", "6.12-rt", "6.12-arm64", "latest")
def test_the_worst_lateness_is_cyclictests(stage, kernel, ringside, explained, load):
    """cyclictest reads the clock just after its switch, and marks the trace at --breaktrace."""
    root = in_guest(kernel.userland("rt-tests", "rt-tests"))
    job = stage.run(f"""
        mkdir -p /dev/shm
        export LD_LIBRARY_PATH={root}/usr/lib/{kernel.arch.triplet}
        cp {root}/usr/bin/cyclictest .; ./cyclictest --help >/dev/null
        for fault in mask-interrupts disable-preemption; do
            ringside record -o $fault.pftrace --trigger timer:2ms:cyclictest -- sh -c "
                ./cyclictest -p 80 -i 1000 -l 100000 -q -N --default-system --tracemark \\
                    -b 5000000 >$fault.log &
                await grep -qs '^Threads:.2' /proc/\\$!/status
                usleep 20000; echo $fault 7 >/dev/gadget; wait"
            echo 1 >/sys/kernel/tracing/tracing_on
        done; rm cyclictest""")
    for fault, cause in ("mask-interrupts", "irqs_off"), ("disable-preemption", "preempt_off"):
        own_ns = int(re.search(r"Max:\s*(\d+)", job.text(f"{fault}.log"))[1])
        # Its first thread has the same name, and is late too if its sleep ends in the fault.
        [delay] = [each for each in explained(job.folder / f"{fault}.0001.pftrace")
                   if each.get("priority") == "FIFO 80"]
        assert 0 <= own_ns - delay["total_ns"] < 5000 and delay["parts"][0]["cause"] == cause
        [mark] = load(job, f"{fault}.0001.pftrace").column(
            "select name from slice where name glob 'hit latency threshold*'")
        assert str(own_ns) in mark
        [mark] = printed(ringside, job, "-e", "marker", name=f"{fault}.0001.pftrace")
        assert mark["tid"] == delay["tid"]


def test_a_marker_asks_for_its_own_threads_delay(counted_guest, ringside, explained):
    job = counted_guest.run("ringside record --trigger marker:frame -- planted healthy loaded")
    [frame, *_] = printed(ringside, job, "-e", "frame", name="trace.0001.pftrace")
    delays = explained(job.folder / "trace.0001.pftrace")
    assert {delay["tid"] for delay in delays} == {frame["tid"]}


@needs_quiet_kernel
def test_small_delays_add_up(counted_guest, explained):
    job = counted_guest.run("ringside record -e +timer -- planted healthy >log")
    [total] = explained(job.folder / "trace.pftrace", "--all", "-p", "audio")
    lateness = [ns for _, ns, _ in numbers(job.text("log"))]
    assert total["count"] == len(lateness)
    # Each time, audio reads the clock some instructions after its switch.
    assert 0 < sum(lateness) - total["total_ns"] < 5000 * len(lateness)


def test_the_sentence_is_in_the_report_and_the_chain_in_perfetto(stage, ringside, load, opened):
    # Under KASAN the collector is slow, and a smaller ring would overflow.
    options = "--trigger blocked:10ms:audio --stacks cpu,offcpu -F 1000 -b 8M"
    job = stage.run(script("inversion", options) + "\nringside explain inversion.0001.pftrace")
    file = job.folder / "inversion.0001.pftrace"
    sentence, first, *rest = ringside("explain", file, "-o", "why.pftrace").out.splitlines()
    assert re.fullmatch(r"audio \(FIFO 80\) was blocked for 20\.\d ms at 0\.\d+ s on CPU 0: "
                        r"priority inversion\.", sentence)
    assert first.endswith("%  waited for logger (FIFO 10), which video (FIFO 50) had preempted")
    assert any("wait_for_lock" in line or "inversion" in line for line in rest)
    assert job.out.splitlines() == [sentence, first, *rest]
    assert ringside("report", file).out.splitlines()[:2] == \
        ["A snapshot for the trigger blocked:10ms:audio.", sentence]

    [[tid, total_ns, _]] = numbers(job.text("inversion.log"))
    [delay] = slices(load(job, file.name), "name = 'delay'")
    assert delay.tid == tid and delay.dur == pytest.approx(total_ns, rel=0.05)
    trace = opened("why.pftrace")
    steps = trace.rows("""select ts, dur, slice.name, track.name as row from slice
        join track on track.id = track_id where category = 'explain' order by ts, dur desc""")
    assert steps[0][:3] == (delay.ts, delay.dur, sentence)
    assert sum(step.dur for step in steps[1:]) == delay.dur
    assert {step.row.split()[0] for step in steps if step.name == "inversion: video"} == {"logger"}
    assert trace.value("""select count(*) from flow join slice on slice.id = slice_in
        where category = 'explain'""") > 0


@pytest.mark.only("6.12")
def test_an_import_from_trace_cmd_is_explained(stage, kernel, ringside, explained, tmp_path):
    root = in_guest(kernel.userland("trace-cmd", "trace-cmd"))
    names = "preempted_at_timer", "inversion", "work_queued_late", "loopback", "holder_sleeps"
    job = stage.run(f"""
        export LD_LIBRARY_PATH={root}/usr/lib/{kernel.arch.triplet}; ip link set lo up
        cp {root}/usr/bin/trace-cmd .
        for name in {" ".join(names)}; do
            ./trace-cmd start -C boot -e sched -e task -e irq -e timer -e workqueue
            planted $name >$name.log
            ./trace-cmd stop; ./trace-cmd extract --compression none -o $name.dat 2>/dev/null
        done; ./trace-cmd reset; rm trace-cmd""")
    for name in names:
        ringside("import", job.folder / f"{name}.dat", "-o", f"{name}.pftrace")
        [delay] = explained(tmp_path / f"{name}.pftrace", "-p", "audio")
        assert_is_the_truth(delay, job, name, kernel)
