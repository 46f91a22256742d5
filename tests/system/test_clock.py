# SPDX-License-Identifier: MIT
"""Events' times, against CLOCK_BOOTTIME as a program reads it."""
import json
import statistics

from support import assert_stamps_are_on_time, numbers

COUNTERS = "tsc", "arch_sys_counter", "riscv_clocksource"


def test_times_hold_through_slewing_and_changes_of_clocksource(boot, kernel, load):
    # With counted instructions, a program's two readings can lie close round an event.
    # QEMU cannot start a second CPU of every kernel that way.
    cpus = 2 if kernel.name in ("6.12", "6.12-arm64") else 1
    job = boot(private=True, cpus=cpus, counts_instructions=True).run("""
        folder=/sys/devices/system/clocksource/clocksource0
        while grep -q early $folder/current_clocksource; do sleep 0.5; done
        first=$(cat $folder/current_clocksource)
        ringside record --background
        for source in $(cat $folder/available_clocksource) $first; do
            timing stamp 60 >>stamps &
            sleep 0.35
            echo $source >$folder/current_clocksource
            wait
            date -s "2031-02-0$((RANDOM % 9 + 1)) 10:00" >/dev/null
            ringside status --json >$source.json
            echo $source
        done
        ringside stop
    """)
    sources, brackets = job.out.split(), numbers(job.text("stamps"))
    assert sources[-1] in COUNTERS and len(brackets) == 60 * len(sources)
    for source in sources:
        assert json.loads(job.text(f"{source}.json"))["fast_clock"] == (source in COUNTERS)
    assert statistics.median(after - before for before, after in brackets) < 20_000
    assert_stamps_are_on_time(load(job), brackets)
