# SPDX-License-Identifier: MIT
"""Events' times, against CLOCK_BOOTTIME as a program reads it."""
import json
import statistics

import pytest

from harness import build, host
from stacks import samples
from support import CHECKING, ENDLESS, assert_stamps_are_on_time, most_counting_cpus, numbers

COUNTERS = "tsc", "arch_sys_counter", "riscv_clocksource"


def test_times_hold_through_slewing_and_changes_of_clocksource(boot, kernel, load):
    """The guest counts instructions, so that the two readings round each marker are close
    together, and so that each change of clocksource comes in the midst of the markers."""
    job = boot(private=True, cpus=most_counting_cpus(kernel), counts_instructions=True).run("""
        folder=/sys/devices/system/clocksource/clocksource0
        while grep -q early $folder/current_clocksource; do sleep 0.5; done
        first=$(cat $folder/current_clocksource)
        ringside record --background
        day=0
        for source in $(cat $folder/available_clocksource) $first; do
            timing stamp 60 >>stamps &
            sleep 0.35
            echo $source >$folder/current_clocksource
            wait
            day=$(((day + 5) % 9))
            date -s "2031-02-0$((day + 1)) 10:00" >/dev/null
            ringside status --json >$source.json
            echo $source
        done
        ringside stop
    """)
    sources, brackets = job.out.split(), numbers(job.text("stamps"))
    assert sources[-1] in COUNTERS and len(brackets) == 60 * len(sources)
    for source in sources:
        assert json.loads(job.text(f"{source}.json"))["fast_clock"] == (source in COUNTERS)
    # KASAN and lockdep make the marker's system call several times as long.
    width = 40_000 if kernel.name == CHECKING else 20_000
    assert statistics.median(after - before for before, after in brackets) < width
    assert_stamps_are_on_time(load(job), brackets)


@pytest.mark.only("6.12")
def test_later_files_have_the_date_that_was_set_meanwhile(boot, load):
    job = boot(private=True).run("""
        for mode in flight rotate; do
            date -us "1970-01-01 01:00" >/dev/null
            ringside record -e task_rename --$mode 256k -o $mode --background
            date -us "2031-02-03 10:00" >/dev/null
            [ $mode = flight ] || until [ -e rotate.0002 ]; do tasks count n 4000; done
            timing mark late >/dev/null
            [ $mode = rotate ] || ringside snapshot
            ringside stop
        done
    """)
    for name in "flight.0001", "flight", "rotate.0002":
        assert load(job, name).value("select abs_time_str(trace_end())").startswith("2031-02-03T1")


@pytest.mark.only("6.12-armhf", "6.12-arm64", "latest-arm64", "5.10")
def test_a_suspend_that_the_rtc_adds_late_is_nobodys_time(boot, gadget, load):
    """The driver adds 1000 s while both CPUs are busy. A stall of the host is far shorter."""
    guest = boot(private=True)
    job = guest.run(f"""
        {gadget(guest)}
        inject=0x$(grep -w -m1 timekeeping_inject_sleeptime64 /proc/kallsyms | cut -d' ' -f1)
        taskset 2 timing spin {ENDLESS} &
        ringside record -- taskset 1 sh -c "echo sleep-time $inject >/dev/gadget; timing stamp 3"
        ringside report threads --json trace.pftrace >threads
    """)
    trace = load(job)
    [suspend] = trace.column("select dur from slice where name = 'suspended'")
    assert 900e9 < suspend <= 1000e9
    assert trace.value("select max(dur) from sched join thread using (utid) where tid") < 100e9
    assert max(row["running_ns"] + row["runnable_ns"]
               for row in json.loads(job.text("threads"))) < 100e9
    assert_stamps_are_on_time(trace, numbers(job.out))


@pytest.mark.long
@pytest.mark.only("6.12-armhf")
def test_a_counter_that_disagrees_with_the_kernel_is_not_used(boot, kernel, load, tmp_path):
    """QEMU sets up every CPU's counter, so this module is built to read CPU 1's 1 ms ahead."""
    build.copy_module_source(tmp_path)
    header = tmp_path / "module/compat/counter.h"
    header.write_text(header.read_text().replace(
        "__arch_counter_get_cntvct()",
        "(__arch_counter_get_cntvct() + raw_smp_processor_id() * arch_timer_get_cntfrq() / 1000)"))
    host.run("make", "-s", host.JOBS, "-C", tmp_path, "module", f"KDIR={kernel.headers}",
             *kernel.kbuild_variables)
    guest = boot(private=True)
    job = guest.run(f"""
        rmmod ringside; insmod {guest.share(tmp_path / "ringside.ko")}
        ringside record -- sh -c 'timing stamp 20; ringside status --json >status'
    """)
    assert_stamps_are_on_time(load(job), numbers(job.out))
    assert not json.loads(job.text("status"))["fast_clock"]


@pytest.mark.only("6.12")
def test_sampling_is_capped_aloud_without_high_resolution_timers(boot, load):
    job = boot(private=True, cpus=1, counts_instructions=True, arguments="highres=off").run(
        "ringside record --stacks cpu -F 1000 -p command -- timing spin 200")
    assert "sampling at 250 Hz, and not at 1000" in job.err
    assert len(samples(load(job))) == pytest.approx(50, abs=3)
