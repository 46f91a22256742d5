# SPDX-License-Identifier: MIT
"""Events' times, against CLOCK_BOOTTIME as a program reads it."""
import json
import statistics

import pytest

from support import CHECKING, assert_stamps_are_on_time, most_counting_cpus, numbers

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
