# SPDX-License-Identifier: MIT
"""The module under stress and misuse. Every guest panics on a warning."""
import pytest

from harness.built_kernels import FULL_KERNELS
from support import CHECKING, FIND_COLLECTOR, UNNAMED_THREADS, numbers, open_slices, proc_field
from test_access import results
from test_faults import FILE_ON_DISK

EVERY_STACK = "--stacks cpu,offcpu,waker,alloc,lock,probe --unwind dwarf:1k " \
    "--probe kernel:vfs_write --probe user:stacks:six"


def every_group(guest):
    """Returns an argument for --events that names all that this kernel can record."""
    return guest.run("""ringside list --json | grep '"available": true' |
        sed 's/.*"name": "\\([^"]*\\)".*/\\1/' | tr '\\n' ,""").out


def test_every_group_at_once(guest, load):
    trace = load(guest.run(f"""
        {FILE_ON_DISK}
        ringside record -e {every_group(guest)} -b 16M -- sh -ec '
            calls descriptors & calls faults /mnt/data & markers every-kind & tasks brief 3 &
            calls contend /mnt/shared; calls signals 5; calls exec-in-thread; wait' >/dev/null
        umount /mnt
    """, 900))
    assert trace.rows(UNNAMED_THREADS) == [] and open_slices(trace) == []
    assert {"sys_fsync", "major fault", "kmalloc", "signal_deliver", "outer", "write"} <= \
        set(trace.column("select distinct name from slice"))


@pytest.mark.only(*(name for name in FULL_KERNELS if name != "5.10"))
def test_every_stack_at_once(guest, load):
    trace = load(guest.run(f"""ringside record {EVERY_STACK} -F 19 -b 32M -- sh -ec '
        stacks call 5 & stacks hold 1; wait' >/dev/null""", 900))
    assert trace.value("select count(*) from slice where name = 'six'") == 5
    assert open_slices(trace) == []


@pytest.mark.kernels("6.12")
@pytest.mark.only("6.12-arm64", "latest-arm64", "6.12", "6.12-rt", CHECKING)
def test_paths_are_named_while_they_are_torn_down(guest, load):
    """Other threads close the descriptor, rename its folder and unmount it, all the while."""
    trace = load(guest.run("ringside record -e sys_fsync,sys_faccessat -b 16M -- calls teardown"))
    paths = trace.column("""select distinct extract_arg(arg_set_id, 'debug.path') from slice
        where name = 'sys_fsync'""")
    assert any(path and path.endswith("/file") for path in paths) and len(paths) > 2


@pytest.mark.kernels("6.12")
@pytest.mark.only("6.12-arm64", "6.12", "latest", CHECKING)
def test_racing_starts_stops_and_closes(guest):
    assert results(guest, "misuse race") == {"unexpected answers": "ok", "never started": "ok"}


def test_a_mapping_pins_the_module(guest):
    assert results(guest, "misuse pins") == {
        "start": "ok", "unload with the rings mapped": "EAGAIN", "map the flag to write": "EPERM",
        "map the flag": "ok", "make the flag writable": "EACCES", "map past the flag": "EINVAL",
        "unload with the flag mapped": "EAGAIN", "marker at a bad address": "EFAULT",
        "unknown marker request": "ENOTTY"}


@pytest.mark.long
@pytest.mark.only("6.12")
def test_rounds_of_start_and_kill_return_all_memory(guest):
    job = guest.run(f"""
        timing sleep 100000000 5 >/dev/null &
        round() {{
            ringside record -e +syscall,+fault -p 1 -b 1M -o /dev/null --name one --background
            {FIND_COLLECTOR}
            [ $(($1 % 10)) != 0 ] ||
                ringside record --name one -d 1ms 2>&1 | grep -q "process $collector is already"
            [ $(($1 % 10)) != 0 ] || ! rmmod ringside 2>/dev/null
            kill -9 $collector
            await grep -q '^ringside [0-9]* 0 ' /proc/modules
            [ $(($1 % 50)) != 0 ] || {{ rmmod ringside; insmod /ringside.ko; }}
        }}
        round 0
        cat /proc/meminfo >before
        for number in $(seq 500); do round $number; done
        kill $!
    """, 3000)
    # The kernel frees some memory later, by RCU and in work items. A leak reaches the time limit.
    for field, slack_kib in ("VmallocUsed", 256), ("SUnreclaim", 4096):
        limit = proc_field(job.text("before"), field) + slack_kib
        guest.run(f"await awk '/^{field}:/ {{ exit $2 >= {limit} }}' /proc/meminfo", 60)


@pytest.mark.long
@pytest.mark.only(CHECKING)
def test_any_allocation_may_fail_and_none_leaks(boot):
    guest = boot(private=True, arguments="kmemleak=on")
    guest.run("""
        mount -t debugfs none /sys/kernel/debug
        cd /sys/kernel/debug
        for kind in failslab fail_page_alloc; do
            echo N >$kind/ignore-gfp-wait
            echo 0 >$kind/verbose
        done
        echo N >fail_page_alloc/ignore-gfp-highmem
        echo 0 >fail_page_alloc/min-order
        echo scan >kmemleak
        echo clear >kmemleak
    """)
    found = guest.run("misuse short-of-memory", 1800).out.splitlines()
    assert {int(line.split()[-1]) for line in found} == {0, 12} and len(found) > 50
    assert guest.run(f"""
        ringside record -e {every_group(guest)} -p 1 -o /dev/null {EVERY_STACK} -- \\
            markers every-kind >/dev/null
        rmmod ringside
        # kmemleak reports only objects that are at least five seconds old.
        for _ in 1 2; do sleep 6; echo scan >/sys/kernel/debug/kmemleak; done
        cat /sys/kernel/debug/kmemleak
        insmod /ringside.ko
    """).out == ""


@pytest.mark.long
@pytest.mark.only("6.12")
@pytest.mark.parametrize("mode", ["-o /dev/null", "--flight 1M --trigger wakeup:1h",
                                  "--rotate 1M --keep 2"])
def test_memory_stays_flat_over_a_long_run(guest, mode):
    job = guest.run(f"""
        ringside record -e +syscall,+fault {mode} --background
        collector=$(pidof ringside)
        sleeps() {{ awk '/^voluntary/ {{ print $2 }}' /proc/$collector/status; }}
        # The collector is in state S only between rounds. Its count may lack the present sleep.
        await_a_whole_round() {{
            await in-state S $collector
            enough=$(($(sleeps) + 2))
            until [ $(sleeps) -ge $enough ]; do sleep 0.05; done
            await in-state S $collector
        }}
        for rounds in 2 20; do
            for _ in $(seq $rounds); do
                tasks brief 20 >/dev/null
                markers serial 2000 0
                calls count 10000
            done
            await_a_whole_round
            awk '/^RssAnon/ {{ print $2 }}' /proc/$collector/status
        done
        ringside stop
        rm -f *.pftrace
    """, 1800)
    [early], [late] = numbers(job.out)
    assert late < early + 1024
