# SPDX-License-Identifier: MIT
"""The faults of tests/workloads/planted.c: the trigger for each, and the right answer."""
from dataclasses import dataclass

from support import MS

SLOW_DISK = f"modprobe null_blk irqmode=2 completion_nsec={20 * MS} hw_queue_depth=1"
NO_DISK = "await rmmod null_blk"
CGROUP = "/sys/fs/cgroup"
QUOTA = f"""mount -t cgroup2 none {CGROUP}; mkdir {CGROUP}/planted
    echo threaded >{CGROUP}/planted/cgroup.type; echo +cpu >{CGROUP}/cgroup.subtree_control
    echo 10000 100000 >{CGROUP}/planted/cpu.max"""
NO_QUOTA = f"await rmdir {CGROUP}/planted; umount {CGROUP}"


@dataclass(frozen=True)
class Fault:
    trigger: str
    cause: str
    who: str
    chain: tuple = ()  # the threads that audio has waited for; None if that depends on the kernel
    before: str = ""
    after: str = ""


FAULTS = {
    "preempted_at_timer": Fault("timer:10ms:audio", "preempted", "video"),
    "preempted_at_work": Fault("runnable:10ms:audio", "preempted", "video"),
    "preempted_by_waker": Fault("wakeup:10ms:audio", "preempted", "video"),
    "irqs_off": Fault("timer:10ms:audio", "irqs_off", "gadget_mask_interrupts [gadget]"),
    "raw_lock": Fault("timer:10ms:audio", "irqs_off", "gadget_hold_raw_lock [gadget]"),
    "preempt_off": Fault("timer:10ms:audio", "preempt_off", "gadget_disable_preemption [gadget]"),
    "tasklet": Fault("timer:10ms:audio", "softirq", "gadget_tasklet [gadget]"),
    "slow_handler": Fault("timer:10ms:audio", "irq", "gadget"),
    "storm": Fault("slice:10ms:frame", "irq", "gadget_storm [gadget]"),
    "deep_idle": Fault("timer:10ms:audio", "idle", "CPU 0"),
    "slow_frame": Fault("slice:10ms", "running", "audio"),
    "inversion": Fault("blocked:10ms:audio", "inversion", "video", ("logger",)),
    "inheritance": Fault("blocked:10ms:audio", "waiting", "logger", ("logger",)),
    "holder_sleeps": Fault("blocked:10ms:audio", "timer", "logger", ("logger",)),
    "holder_reads": Fault("blocked:10ms:audio", "disk", "nullb0", ("logger",), SLOW_DISK, NO_DISK),
    "slow_disk": Fault("syscall:10ms:pread64", "disk", "nullb0", (), SLOW_DISK, NO_DISK),
    "busy_disk": Fault("blocked:10ms:audio", "disk", "nullb0", (), f"""{SLOW_DISK}
        echo mq-deadline >/sys/block/nullb0/queue/scheduler
        echo 8 >/sys/block/nullb0/queue/nr_requests""", NO_DISK),
    "major_fault": Fault("blocked:10ms:audio", "fault", "/dev/nullb0", (), SLOW_DISK, NO_DISK),
    "reclaim": Fault("syscall:10ms:sys_write", "reclaim", "audio", (), """
        # To reclaim a dentry of /host is to wait for the host.
        echo 2 >/proc/sys/vm/drop_caches
        export TRY_TO_FREE_PAGES=$(grep -w try_to_free_pages /proc/kallsyms)"""),
    "chain": Fault("blocked:10ms:audio", "waiting", "decoder", ("mixer", "decoder")),
    "loopback": Fault("blocked:15ms:audio", "waiting", "server", None, "ip link set lo up"),
    "slow_network": Fault("blocked:15ms:audio", "network", "gadget", None, "ip link set lo up"),
    "slow_device": Fault("blocked:10ms:audio", "irq", "gadget", None),
    "slow_work": Fault("blocked:10ms:audio", "waiting", "gadget_work [gadget]", None),
    "work_queued_late": Fault("blocked:10ms:audio", "waiting", "logger", ("logger",)),
    "delayed_work": Fault("blocked:10ms:audio", "timer", "gadget_work [gadget]"),
    "driver_sleeps": Fault("syscall:10ms:audio", "timer", "audio"),
    "over_quota": Fault("runnable:50ms:audio", "throttled", "audio", (), QUOTA, NO_QUOTA),
    "over_runtime": Fault("runnable:50ms:audio", "throttled", "audio"),
}


def script(name, record, arguments=""):
    """Plants the fault under `ringside record RECORD`, and leaves the truth in NAME.log."""
    fault = FAULTS[name]
    return f"""{fault.before}
        ringside record -o {name}.pftrace -b 1M {record} -- planted {name} {arguments} >{name}.log
        {fault.after}"""
