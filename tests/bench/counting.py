# SPDX-License-Identifier: MIT
"""A guest in which a nanosecond is an instruction."""
from collections import namedtuple

from harness import peers
from harness.guest import Guest, Machine, in_guest
from harness.kernels import DEFAULT_KERNEL

Run = namedtuple("Run", "load_time time_to_close events size")
BUFFER_MIB = 16


class Counter(Guest):
    def __init__(self):
        super().__init__(Machine(DEFAULT_KERNEL, cpus=1, memory_mib=1536, counts_instructions=True))
        tree = in_guest(peers.userland(DEFAULT_KERNEL))
        # Every program runs from memory, so that no figure includes the host's latency.
        super().run(f"""
            cp {tree}/usr/bin/trace-cmd {tree}/usr/bin/perf /bin
            for program in trace-cmd perf; do
                /lib64/ld-linux-x86-64.so.2 --library-path /lib:{tree}/usr/lib/x86_64-linux-gnu \\
                    --list /bin/$program | awk '$3 ~ /^.cache/ {{ print $3 }}' |
                    xargs -rI@ cp @ /lib
            done
            insmod /ringside.ko
            modprobe null_blk irqmode=0
            load seed
            sleep 2
            grep -qx tsc /sys/devices/system/clocksource/clocksource0/current_clocksource
        """)

    def run(self, script):
        """The script leaves the load's log in `log`, and the busy time at its end in `closed`."""
        job = super().run(script, 900)
        load_time, busy_at_start = map(int, job.text("log").split())
        return job, load_time, int(job.text("closed")) - busy_at_start

    @staticmethod
    def command(load, iterations):
        return f"sh -c 'load {load.name} {iterations} >log'"

    def untraced(self, load, iterations):
        _, *times = self.run(f"{self.command(load, iterations)}; load busy >closed")
        return Run(*times, 0, 0)
