# SPDX-License-Identifier: MIT
"""A guest in which a nanosecond is an instruction."""
from collections import namedtuple

from harness.guest import Guest, Machine, in_guest
from harness.kernels import DEFAULT_KERNEL

Run = namedtuple("Run", "load_time time_to_close time_to_start events size")
BUFFER_MIB = 16
# Before a load, a tracer gets this long to deal with the events of its own start and the load's.
# Otherwise some runs would count that work, and others would not. Ringside reads every 500 ms.
WAIT_MS = 800


class Counter(Guest):
    def __init__(self, kernel=DEFAULT_KERNEL, counts_instructions=True, cpus=1):
        super().__init__(Machine(kernel, cpus=cpus, memory_mib=1536, arguments="norandmaps",
                                 counts_instructions=counts_instructions))
        self.kernel = kernel
        self.run("""
            insmod /ringside.ko
            modprobe null_blk irqmode=0
            load seed
            sleep 2
            grep -qxE 'tsc|arch_sys_counter' \\
                /sys/devices/system/clocksource/clocksource0/current_clocksource
        """)

    def install(self, tree, *programs):
        """Copies them, and their libraries, into memory: no figure may include the host's."""
        root = in_guest(tree)
        self.run(f"""
            for program in {" ".join(programs)}; do
                mkdir -p ${{program%/*}}
                cp {root}$program $program
                [ ${{program%/*}} != /usr/bin ] || ln -sf $program /bin
                /lib/ld-linux-* --library-path /lib:{root}/usr/lib/{self.kernel.arch.triplet} \\
                    --list $program | awk '$3 ~ /^.cache/ {{ print $3 }}' | xargs -rI@ cp @ /lib
            done
        """)

    def measure(self, script, afterwards=""):
        """The script runs command(). Returns the job, and a Run that has only its times."""
        job = self.run(f"load busy >began\n{script}\nload busy >closed\n{afterwards}", 900)
        load_time, busy_before_wait, busy_at_start = map(int, job.text("log").split())
        return job, Run(load_time, int(job.text("closed")) - busy_at_start,
                        busy_before_wait - int(job.text("began")), 0, 0)

    @staticmethod
    def command(load, iterations, before="", after=""):
        work = f"LOAD_WAIT_MS={WAIT_MS} load {load.name} {iterations} >log"
        return f"sh -c '{before} {work}; {after}'"

    def untraced(self, load, iterations):
        return self.measure(self.command(load, iterations))[1]
