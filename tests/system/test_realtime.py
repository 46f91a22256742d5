# SPDX-License-Identifier: MIT
"""An isolated CPU, and a real-time poller that holds it until the test kills it. Whatever needs a
thread to run there hangs, and /proc/interrupts shows whatever interrupts it."""
import pytest

from harness.kernels import KERNELS
from stacks import samples
from support import ENDLESS, FIND_COLLECTOR, STOP_COLLECTOR, counts, gaps

pytestmark = pytest.mark.kernels("6.12", "6.12-rt")
WITH_NOHZ_FULL = [name for name in KERNELS if name not in ("5.10", "6.12-riscv64")]

# The kernel itself interrupts a nohz_full CPU now and then, for example to flush its TLB. Each
# fault that is tested for would cause several times as many interrupts.
KERNELS_OWN_INTERRUPTS = 5

PRELUDE = """
    # poll MODE...: starts a poller on CPU 1.
    poll() {
        taskset 2 poller "$@" & poller=$!
        await in-state R $poller polling
    }
    end_poller() { kill $poller; wait $poller || true; }
    interrupts() { awk 'NR > 1 { sum += $3 } END { print sum }' /proc/interrupts; }
    tick_has_stopped() {
        before=$(interrupts); sleep 0.2; [ $(interrupts) = $before ]
    }
    # interrupts_during COMMAND...: prints how many CPU 1 gets.
    interrupts_during() {
        until tick_has_stopped; do :; done
        "$@" >/dev/null
        echo $(($(interrupts) - before))
    }
    # await_samples FUNCTION: waits until the trace has 50 that are in it.
    await_samples() {
        until ringside report stacks --folded trace.pftrace 2>/dev/null |
            awk "/;$1/ { samples += \\$NF } END { exit samples < 50 }"; do sleep 0.1; done
    }
"""


@pytest.fixture
def run(boot):
    """run(script) has the functions above, and CPU 1 is isolated. Nothing throttles a poller."""
    guest = boot(arguments="isolcpus=1 nohz_full=1 rcu_nocbs=1 irqaffinity=0")
    guest.run("""
        ! grep -qx -- -1 /proc/sys/kernel/sched_rt_runtime_us || exit 0
        echo -1 >/proc/sys/kernel/sched_rt_runtime_us
        mount -t debugfs none /mnt
        server=/mnt/sched/fair_server/cpu1/runtime
        # Linux 6.12 warns if the server is idle, so the writer runs on its CPU.
        [ ! -e $server ] || taskset 2 sh -c "echo 0 >$server"
        umount /mnt
    """)
    # Once these kernels have woken ksoftirqd, RCU stalls until it runs, with or without us.
    if guest.machine.kernel.name in ("5.10", "6.1"):
        guest.run("poller boost $(grep -lx ksoftirqd/1 /proc/[0-9]*/comm | cut -d / -f 3)")
    # RISC-V's firmware spins until the other CPU has flushed its TLB. QEMU runs the two in turns,
    # so beside a poller each flush takes 0.2 s.
    seconds = 600 if guest.machine.kernel.name == "6.12-riscv64" else 40
    return lambda script: guest.run(PRELUDE + script, seconds)


def test_nothing_waits_for_the_pollers_cpu(run, load):
    job = run("""
        poll silent
        rmmod ringside
        insmod /ringside.ko events=sched,marker,fault buffer=64k
        ringside stop
        rmmod ringside
        insmod /ringside.ko
        end_poller

        poll marking
        ringside record -d 100ms -e +fault,+syscall --stacks cpu,offcpu --unwind fp -b 64k -o all
        ringside record -d 100ms --probe kernel:vfs_read -b 64k -o probed

        ringside record --rotate 256k --keep 2 -b 64k -o part --background
        await sh -c 'ls | grep -q "^part.*[2-9]"'
        ringside stop

        ringside record --flight 256k -e sched,marker -b 64k -o flight --background
        ringside snapshot
        ringside stop

        ringside record --stacks cpu -e +fault -b 64k -o killed & killed=$!
        await test -s killed
        kill -KILL $killed
        wait $killed || true

        in-state R $poller polling
        end_poller
        ringside record -d 100ms
    """)
    assert job.err.count("Recorded") == 5 and "Wrote the last" in job.out + job.err


def test_a_pollers_ring_wakes_the_collector(run, kernel, load):
    """The collector also wakes twice a second by itself, but that is on its own CPU."""
    job = run(f"""
        poll marking
        ringside record -e sched,marker -b 64k --background
        {FIND_COLLECTOR}
        echo $collector
        await status-has '"cpu": 1, "recorded": [0-9]\\{{5\\}}'
        ringside stop
        ringside status --json >status
        end_poller
    """)
    trace = load(job, lossy=any(cpu["lost"] for cpu in counts(job).values()))
    wakings = trace.rows("""select cpu, thread.name as waker,
            extract_arg(ftrace_event.arg_set_id, 'pid') as tid,
            extract_arg(ftrace_event.arg_set_id, 'comm') as woken
        from ftrace_event join thread using (utid) where ftrace_event.name = 'sched_waking'""")
    from_the_ring = [each for each in wakings if each.cpu == 1]
    if kernel.name == "6.12-rt":
        assert any(each.woken.startswith("kworker/u") for each in from_the_ring)
        from_the_ring = [each for each in wakings if (each.waker or "").startswith("kworker/u")]
    assert any(each.tid == int(job.out) for each in from_the_ring)
    assert not any(each.woken == "irq_work/1" for each in wakings)


@pytest.mark.only(*WITH_NOHZ_FULL)
def test_a_cpu_with_nothing_to_record_is_not_interrupted(run):
    job = run(f"""
        poll silent
        ask_status() {{ for _ in $(seq 20); do ringside status; done; }}
        ask_snapshots() {{ for _ in 1 2 3; do ringside snapshot; done; }}
        stacks shares {ENDLESS} & watched=$!

        ringside record -e +fault --stacks cpu -F 499 --unwind fp -p $watched --background
        interrupts_during ask_status
        interrupts_during await_samples half
        ringside stop
        kill $watched

        ringside record --flight 256k -o flight --background
        interrupts_during ask_snapshots
        ringside stop
        end_poller

        # An idle CPU has nothing to sample either.
        stacks shares {ENDLESS} & watched=$!
        ringside record --stacks cpu -F 499 --unwind fp -o idle --background
        interrupts_during sleep 1
        ringside stop
        kill $watched
    """)
    interrupts = [int(count) for count in job.out.split()]
    assert len(interrupts) == 4 and max(interrupts) <= KERNELS_OWN_INTERRUPTS
    assert job.err.count("interrupts whatever runs on the isolated CPUs") == 1


@pytest.mark.only(*WITH_NOHZ_FULL)
def test_a_gap_on_a_silent_cpu_waits_for_its_next_event(run, load):
    job = run(f"""
        ringside record -e marker -b 64k --background
        {FIND_COLLECTOR}
        {STOP_COLLECTOR}
        poll marking
        await status-has '"cpu": 1,.*"lost": [1-9]'
        kill -USR1 $poller
        await in-state R $poller silenced
        until tick_has_stopped; do :; done
        kill -CONT $collector
        await-flush
        await-flush
        end_poller
        taskset 2 ringside status >/dev/null
        ringside stop
        ringside status --json >status
    """)
    trace = load(job, lossy=True)
    [gap] = gaps(trace)
    flushes = trace.column("select ts from ftrace_event where name = 'task_rename' "
                           "and extract_arg(arg_set_id, 'newcomm') glob 'flush-*'")
    assert (gap.cpu, gap.lost) == (1, counts(job)[1]["lost"])
    assert gap.ts + gap.dur > max(flushes)


def test_a_watched_task_is_sampled_wherever_it_goes(run, load):
    """One process moves to the isolated CPU, and one is born there after much has been mapped. At
    the end, perf has reports of a poller that is still spinning."""
    job = run(f"""
        # Samples go by the host's clock. On a busy host, more would overflow the ring.
        ringside record -e sys_getppid --stacks cpu -F 20 --unwind dwarf:512 -p $$ & recorder=$!
        await test -s trace.pftrace
        stacks shares {ENDLESS} & moved=$!
        await in-state R $moved stacks
        taskset -p 2 $moved >/dev/null
        await_samples half
        await-flush
        kill $moved

        poll mapping 3000
        await-flush
        end_poller
        await-flush
        cp /bin/poller newborn
        taskset 2 sh -c './newborn silent & echo $! >pid'
        await-flush
        await_samples poll_for_ever
        kill $(cat pid)

        poll mapping 3000
        kill $recorder
        wait $recorder
        end_poller
    """)
    isolated = [each for each in samples(load(job)) if each.cpu == 1]
    assert any("shares" in each.stack for each in isolated)
    assert any(each.stack[0] in ("poll_for_ever", "relax") and each.files[0].endswith("newborn")
               for each in isolated)


@pytest.mark.parametrize("mask, given", [("2", "1"), ("3", "0-1"), ("1", "0")])
def test_the_collector_keeps_off_and_its_command_does_not(run, mask, given):
    job = run(f"""taskset {mask} ringside record -- sh -c '
        grep -h Cpus_allowed_list /proc/$PPID/task/*/status | uniq
        grep Cpus_allowed_list /proc/$$/status'""")
    assert job.out.split()[1::2] == ["0", given]
