# SPDX-License-Identifier: MIT
"""Whatever name from /proc/kallsyms is given to --probe, the kernel goes on working."""
import re
from fnmatch import fnmatchcase

import pytest

from harness.host import Failure

MAX_PROBES = 32

# Each of these has crashed a kernel, or is of a kind that can.
NOTORIOUS = """__switch_to __switch_to_asm cpu_switch_to ret_from_fork ret_from_fork_asm
    schedule_tail __schedule finish_task_switch* do_exit do_task_dead do_idle cpu_startup_entry
    default_idle_call arch_cpu_idle_dead take_cpu_down start_secondary secondary_start_kernel
    cpu_init notify_cpu_starting _raw_spin_lock_irqsave _raw_spin_unlock_irqrestore
    rcu_is_watching kprobe_busy_begin irq_work_queue ktime_get_boot_fast_ns stack_trace_save
    unwind_frame unwind_next_frame __x86_return_thunk __fentry__ call_on_irq_stack
    __sched_text_start __lock_text_start __swpan_entry_el1 __secondary_switched
    set_cpu_boot_mode_flag finalise_el2 preempt_count __kern_my_cpu_offset
    rcu_read_lock_held_common""".split()

# The scheduler, entry, idle, hotplug, timers, locking, RCU, and what a probe calls.
PATTERNS = """*sched* *switch* *_task *_task_* *wake* *preempt* *_rq *_rq_* *_fair *fork* *exit*
    *signal* *sigreturn* *entry* *enter* *syscall_* *irq_work* *softirq* *_ipi* *ipi_* irq_e*
    *nmi* *fault* *idle* cpu_* *_cpu cpuhp_* *secondary* *stop_machine* *smp_* *hrtimer* tick_*
    *_timer *_timers ktime_* *timekeep* clockevents_* *_clock *spin_* *mutex* rwsem_* osq_* *rcu*
    *context_tracking* *unwind* *stack* *kprobe* *rethook* *text_poke* *patch_text* *_text_address
    *copy_*_user* memcpy memset memmove *thunk*""".split()
SECTIONS = "sched", "lock", "entry", "irqentry", "softirqentry", "cpuidle", "noinstr", "kprobes"
# Drivers and file systems have such names too, but follow the core in the kernel's text.
END_OF_CORE = "vfs_read"

WORKLOAD = """
    calls signals 2
    sleep 0.01 & wait
    echo 0 >/sys/devices/system/cpu/cpu1/online
    echo 1 >/sys/devices/system/cpu/cpu1/online
    taskset 2 sleep 0.01
    echo worked
"""
REFUSAL = re.compile(r"(?:cannot probe|forbids a probe on|several functions called) '(.*?)'.*\n.+")


class Symbols:
    """The guest's own functions, and what its kernel says of them."""

    def __init__(self, guest):
        job = guest.run("""
            cat /proc/kallsyms >kallsyms
            cat /sys/kernel/tracing/available_filter_functions >traceable || true
            if mount -t debugfs none /sys/kernel/debug; then
                cat /sys/kernel/debug/kprobes/blacklist
            fi""")
        self.lines = job.text("kallsyms").splitlines()
        self.functions = [words[2] for words in map(str.split, self.lines)
                          if words[1] in "tTwW" and len(words) == 3]
        self.traceable = set(job.text("traceable").split())
        self.forbidden = set(job.out.split())

    def between(self, first, last):
        if first not in self.functions:
            return []
        return self.functions[self.functions.index(first):self.functions.index(last) + 1]

    def matching(self, patterns, names):
        return [name for name in names if any(fnmatchcase(name, each) for each in patterns)]

    def core(self):
        names = self.matching(PATTERNS, self.between("_stext", END_OF_CORE))
        for section in SECTIONS:
            names += self.between(f"__{section}_text_start", f"__{section}_text_end")
        # Those of a tracepoint run only while someone else traces, and padding is all alike.
        return [name for name in names if name not in self.forbidden and not re.match(
            "__pfx_|__traceiter_|__probestub_|__bpf_trace_|perf_trace_|trace_(event|raw)_", name)]

    def shorten(self, guest, names):
        """Leaves in /proc/kallsyms what bears on `names`. It takes seconds to read the whole."""
        if not self.traceable:
            names = self.functions
        kept = {*names, *(f"__ksymtab_{name}" for name in names), "ftrace_set_filter_ip",
                "kasan_report", "__sched_text_start", "__sched_text_end", "_sinittext",
                "_einittext"}
        file = guest.scratch / "kallsyms"
        file.write_text("".join(line + "\n" for line in self.lines if line.split()[2] in kept))
        guest.run(f"cp {guest.share(file)} /tmp; mount --bind /tmp/kallsyms /proc/kallsyms")


def probe(guest, names):
    """Runs the workload under those of `names` that are accepted, and returns them."""
    while names:
        options = " ".join(f"--probe 'kernel:{name}'" for name in names)
        try:
            job = guest.run(f"""ringside record -e sched_switch -b 64k -o /dev/null {options} \
                --stacks probe --unwind fp -- sh -ec '{WORKLOAD}' || echo failed""", 120)
        except Failure as failure:
            raise Failure(f"one of these did harm: {' '.join(names)}\n{failure}") from None
        if job.out.endswith("worked\n"):
            break
        refused = set(REFUSAL.findall(job.err))
        assert refused & set(names), job.err
        names = [name for name in names if name not in refused]
    return names


def sweep(guest, symbols, names):
    """Returns the names that were accepted."""
    names = list(dict.fromkeys(names))
    symbols.shorten(guest, names)
    # Each probe's removal waits for a grace period.
    guest.run("echo 1 >/sys/kernel/rcu_expedited")
    # A refusal by the module costs its batch another start, so the likely ones come apart.
    likely = [name for name in names if name in symbols.traceable]
    others = [name for name in names if name not in symbols.traceable]
    accepted = []
    for group in likely, others:
        # Neighbours call each other. Spread them, so that no batch is much slower than the rest.
        count = -(-len(group) // MAX_PROBES)
        for first in range(count):
            accepted += probe(guest, group[first::count])
    print(f"{len(accepted)} of {len(names)} names were accepted")  # shown by pytest -rP
    return accepted


@pytest.mark.kernels("6.12", "6.12-armhf")
def test_notorious_functions(boot):
    guest = boot(private=True)
    symbols = Symbols(guest)
    accepted = sweep(guest, symbols, symbols.matching(NOTORIOUS, symbols.functions))
    assert {"__schedule", "do_exit", "do_idle", "schedule_tail"} <= set(accepted)
    assert "__switch_to" not in accepted


@pytest.mark.long
def test_the_core_of_the_kernel(boot):
    guest = boot(private=True)
    symbols = Symbols(guest)
    names = symbols.core()
    accepted = sweep(guest, symbols, names)
    assert len(accepted) > max(1000, 0.9 * len(symbols.traceable.intersection(names)))
