# SPDX-License-Identifier: MIT
"""How to run each tracer in a guest, and how to count what its file holds."""
import json
import re
import struct
from pathlib import Path

from counting import BUFFER_MIB
from harness import build, debian, host, peers
from harness.guest import in_guest
from harness.perfetto import Trace
from loads import SYSCALL


def read_with(tree, program, *arguments):
    """Runs one of a tree's programs on this machine, to read a file."""
    libraries = tree / "usr/lib/x86_64-linux-gnu"
    return host.run(libraries / "ld-linux-x86-64.so.2", "--library-path", libraries,
                    tree / "usr/bin" / program, *arguments)


def names_of(tracepoints):
    return [point.partition(":")[2] for point in tracepoints]


def ringside_events(tracepoints):
    names = {"syscall" if point in SYSCALL else point.split(":")[1] for point in tracepoints}
    return ",".join(sorted(names))


class Tracer:
    """script() records into `out`. Unless `is_read`, nothing reads the kernel's buffer meanwhile.
    count() returns the events in `out`, and whether any were lost."""
    name = ""
    processes = ""  # their names
    has_kernel_side = writes_file = True
    daemons = afterwards = ""
    buffer_mib = BUFFER_MIB

    def __init__(self, counter):
        self.counter = counter
        self.compresses = False

    def install(self):
        pass

    def __enter__(self):
        self.install()
        job = self.counter.run(f"load busy; {{ {self.daemons or ':'}; }} >/dev/null; load busy")
        began, ended = map(int, job.out.split())
        self.time_for_daemons = ended - began if self.daemons else 0
        return self

    def __exit__(self, *exception):
        if self.daemons and self.counter.is_sound:
            self.counter.run(f"""
                killall -q {self.processes} || true
                while pidof {self.processes}; do sleep 0.1; done
            """)

    def command(self, load, iterations, is_read, after):
        return self.counter.command(load, iterations, after=after)

    def run(self, load, iterations, is_read=True, after=""):
        command = self.command(load, iterations, is_read, after)
        self.job, times = self.counter.measure(self.script(load.tracepoints, command, is_read),
                                               self.afterwards)
        file = self.job.folder / "out"
        events, has_lost = self.count(file)
        if has_lost:
            raise host.Failure(f"{self.name} lost events of the load {load.name}")
        size = self.size_of(file)
        file.unlink()
        return times._replace(events=events, size=size)

    def size_of(self, file):
        return file.stat().st_size

    def memory(self, load, iterations=None):
        """KiB resident at the end of a load, apart from mapped buffers of the kernel's."""
        self.run(load, iterations or load.iterations // 2, after=f"""sleep 1.5
            for pid in $(pidof {self.processes}); do cat /proc/$pid/smaps; done >smaps""")
        mappings = re.findall(r"^[0-9a-f]+-\S+ (?:\S+ +){4}(.*)\n(?:.*\n)*?Rss: +(\d+)",
                              self.job.text("smaps"), re.M)
        return sum(int(kib) for name, kib in mappings
                   if not re.search("/dev/ringside|anon_inode:", name))


class Ftrace(Tracer):
    name = "ftrace"
    writes_file = False
    instance = "/sys/kernel/tracing/instances/bench"
    afterwards = f"cat {instance}/per_cpu/cpu*/stats >out; rmdir {instance}"

    def script(self, tracepoints, command, is_read):
        return f"""
            mkdir {self.instance}
            echo {self.buffer_mib << 10} >{self.instance}/buffer_size_kb
            echo boot >{self.instance}/trace_clock
            echo {" ".join(tracepoints)} >{self.instance}/set_event
            {command}
            echo 0 >{self.instance}/tracing_on
        """

    def count(self, file):
        def total(name):
            return sum(map(int, re.findall(rf"^{name}: (\d+)", file.read_text(), re.M)))

        return total("entries"), total("overrun") or total("dropped events")


class TraceCmd(Tracer):
    name = "trace-cmd"
    processes = "trace-cmd"
    has_kernel_side = False
    afterwards = "trace-cmd reset"

    def install(self):
        self.tree = peers.userland(self.counter.kernel)
        self.counter.install(self.tree, "/usr/bin/trace-cmd")

    def script(self, tracepoints, command, is_read):
        return f"""trace-cmd record -C boot -b {self.buffer_mib << 10} --no-filter \\
            --compression none -o out {" ".join(f"-e {point}" for point in tracepoints)} \\
            {command} >&2"""

    def count(self, file):
        report = read_with(self.tree, "trace-cmd", "report", "-N", "-R", "-i", file)
        return report.count(" [000]"), "DROPPED" in report


class Perf(Tracer):
    name = "perf"
    processes = "perf"

    def install(self):
        self.tree = peers.userland(self.counter.kernel)
        self.counter.install(self.tree, "/usr/bin/perf")

    def script(self, tracepoints, command, is_read):
        return f"""perf record -a -k mono -m {self.buffer_mib}M -B -N --no-bpf-event --synth=no \\
            {"" if is_read else "--overwrite"} -o out -e {",".join(tracepoints)} -- {command} >&2"""

    def count(self, file):
        stats = read_with(self.tree, "perf", "report", "--stats", "--force", "-i", file)
        samples = re.search(r"SAMPLE events: +(\d+)", stats)
        return int(samples[1]) if samples else 0, "LOST events" in stats


class Lttng(Tracer):
    name = "LTTng"
    processes = "lttng-sessiond lttng-consumerd"
    daemons = f"peer lttng-sessiond -d --kmod-probes={','.join(peers.LTTNG_PROBES)}"
    afterwards = "tar -cf out session"

    def install(self):
        self.counter.run(peers.set_up(self.counter.kernel, with_lttng=True))
        # Once before it is measured, so that its programs are in memory.
        self.counter.run(self.daemons)
        self.__exit__()

    def script(self, tracepoints, command, is_read):
        names = [re.sub(r"^(kmem|irq):(?!\1_)", r"\1_", point).split(":")[-1]
                 for point in tracepoints if point not in SYSCALL]
        enable = "peer lttng enable-event --kernel --channel bench"
        return f"""
            peer lttng create bench --output $PWD/session {"" if is_read else "--snapshot"}
            peer lttng enable-channel --kernel bench --subbuf-size 1M --num-subbuf {self.buffer_mib}
            {f"{enable} {','.join(names)}" if names else ""}
            {f"{enable} --syscall --all" if SYSCALL[0] in tracepoints else ""}
            peer lttng start
            {command}
            peer lttng stop
            {"" if is_read else "peer lttng snapshot record"}
            peer lttng destroy
        """

    def count(self, file):
        host.run("tar", "-C", file.parent, "-xf", file)
        counts = host.run("babeltrace2", file.with_name("session"), "-c", "sink.utils.counter",
                          "-p", "step=+0")
        return int(re.search(r"(\d+) Event message", counts)[1]), \
            re.search(r"\b[1-9]\d* Discarded", counts)

    def size_of(self, file):
        return sum(stream.stat().st_size for stream in file.parent.glob("session/**/bench_*"))


class Perfetto(Tracer):
    name = "Perfetto"
    processes = "ld-linux-x86-64.so.2"

    def install(self):
        """Only Debian's next release has it, so it comes with a libc of its own."""
        root = in_guest(debian.tree("perfetto", "forky", "amd64", ["perfetto"]))
        libraries = f"{root}/usr/lib/x86_64-linux-gnu"
        loader = f"{libraries}/ld-linux-x86-64.so.2 " \
            f"--library-path {libraries}:{root}/usr/lib/perfetto"
        self.client = f"{loader} {root}/usr/bin/perfetto"
        self.daemons = f"{loader} {root}/usr/sbin/traced --background; " \
            f"{loader} {root}/usr/sbin/traced_probes --background"
        # Once before it is measured, so that its programs are in memory.
        self.counter.run(self.daemons + " >/dev/null")
        self.__exit__()

    def output(self, is_read):
        """What its configuration says about the file."""
        return f"write_into_file: true file_write_period_ms: {1000 if is_read else 3_600_000}"

    def script(self, tracepoints, command, is_read):
        events = " ".join(f'ftrace_events: "{point.replace(":", "/")}"' for point in tracepoints)
        return f"""
            echo 'buffers {{ size_kb: 32768 }}
                data_sources {{ config {{ name: "linux.ftrace" ftrace_config {{ {events}
                    compact_sched {{ enabled: true }} buffer_size_kb: {self.buffer_mib << 10}
                    drain_period_ms: {100 if is_read else 60_000} }} }} }}
                {self.output(is_read)}
                {"compression_type: COMPRESSION_TYPE_DEFLATE" if self.compresses else ""}' >config
            mkfifo ready
            {self.client} --txt -c config -o out --notify-fd 3 3>ready &
            head -c 1 ready >/dev/null
            {command}
            kill $!
            wait $!
        """

    def count(self, file):
        with Trace(file) as trace:
            return trace.value("select count(*) from ftrace_event"), \
                any(re.search("loss|overrun|overwritten", each.name) for each in trace.problems())


class Bpf(Tracer):
    name = "BPF"
    processes = "bpf-recorder"

    def install(self):
        kernel, source = self.counter.kernel, Path(__file__).with_name("bpf")
        tree = kernel.userland("libbpf", "libc6-dev", "libbpf-dev")
        folder = build.BUILD / "bench"
        folder.mkdir(parents=True, exist_ok=True)
        host.run("clang", "-O2", "-g", "-Wall", "-Werror", "-target", "bpf",
                 f"-isystem{tree}/usr/include", f"-isystem{tree}/usr/include/{kernel.arch.triplet}",
                 "-c", source / "probes.c", "-o", folder / "probes.o")
        host.run(kernel.compiler, f"--sysroot={tree}", "-O2", "-Wall", "-Werror", "-D_GNU_SOURCE",
                 source / "recorder.c", "-lbpf", "-Wl,--allow-shlib-undefined",
                 "-o", folder / "bpf-recorder")
        self.counter.run(f"""
            cp {self.counter.share(folder / "bpf-recorder")} /bin
            cp {self.counter.share(folder / "probes.o")} /
            cp {in_guest(tree)}/usr/lib/{kernel.arch.triplet}/libbpf.so.1 /lib
        """)

    def script(self, tracepoints, command, is_read):
        return f"""bpf-recorder /probes.o {10 if is_read else 0} \\
            ,{",".join(names_of(tracepoints))}, {command}
            # The kernel frees the ring later. That must be inside every run, to cancel out.
            sleep 0.5"""

    def count(self, file):
        """Each record has its size after its time. The file ends with the count of those lost."""
        data, at, events = file.read_bytes(), 0, 0
        while at < len(data) - 8:
            at += struct.unpack_from("<8xH", data, at)[0]
            events += 1
        return events, struct.unpack("<Q", data[at:])[0]


class Ringside(Tracer):
    name = "ringside"
    processes = "ringside"
    afterwards = "ringside status --json >status"
    options = ""

    def command(self, load, iterations, is_read, after):
        if not is_read:
            return self.counter.command(load, iterations, "kill -STOP $PPID;", "kill -CONT $PPID")
        return super().command(load, iterations, is_read, after)

    def events(self, tracepoints):
        return f"-b {self.buffer_mib}M -e {ringside_events(tracepoints)}"

    def script(self, tracepoints, command, is_read):
        return f"""ringside record {self.events(tracepoints)} {self.options} -o out \\
            {"--compress" if self.compresses else ""} -- {command}"""

    def count(self, file):
        cpus = json.loads(file.with_name("status").read_text())["cpus"]
        with Trace(file) as trace:
            if trace.problems():
                raise host.Failure(f"Perfetto objects to the trace: {trace.problems()}")
            return trace.value("""select
                (select count(*) from ftrace_event where name in ('sched_switch', 'sched_waking')
                    or name glob 'block_rq_*' or name glob '*irq_*')
                + (select total((name glob 'sys_*') * 2 + (name glob 'k[mf]*')
                    + (name glob 'mm_page_*')) from slice)"""), any(cpu["lost"] for cpu in cpus)


class Flight(Ringside):
    """Its memory turns over, so its file has only the last events."""
    name = "ringside, flight"
    options = "--flight 256k"


class Triggered(Ringside):
    """It is killed after the load, so that no figure has the writing of its file."""
    name = "ringside, flight with a timer trigger"
    options = "--trigger timer:1s"

    def events(self, tracepoints):
        return ""

    def script(self, tracepoints, command, is_read):
        return f"""ringside record {self.options} -o out 2>/dev/null &
            await status-has '"flight": true'
            # Its start has not quite ended, and an empty load would be over before it has.
            sleep 1
            {command}
            kill -KILL $!; wait $! || touch out"""

    def command(self, load, iterations, is_read, after):
        # Meanwhile, the collector reads what is still in the rings.
        return super().command(load, iterations, is_read, "sleep 1")

    def count(self, file):
        return 0, any(cpu["lost"] for cpu in
                      json.loads(file.with_name("status").read_text())["cpus"])


class Default(Ringside):
    name = "ringside, default groups"

    def events(self, tracepoints):
        return ""


class BlackBox(Tracer):
    """Ordinary memory takes the same instructions as reserved memory."""
    name = "ringside, black box"
    afterwards = "ringside status --json >out; rmmod ringside; insmod /ringside.ko"

    def events(self, tracepoints):
        return ringside_events(tracepoints)

    def script(self, tracepoints, command, is_read):
        return f"""await rmmod ringside
            insmod /ringside.ko blackbox=4M blackbox_events={self.events(tracepoints)}
            {command}"""

    def count(self, file):
        box = json.loads(file.read_text())["blackbox"]
        return box["total_recorded"], box["total_lost"]


class DefaultBlackBox(BlackBox):
    name = "ringside, black box, default groups"

    def events(self, tracepoints):
        return "default"


class Top(Tracer):
    name = "ringside top"

    def script(self, tracepoints, command, is_read):
        return f"""ringside top >out & top=$!
            await test -s out
            {command}
            kill $top; wait $top"""

    def count(self, file):
        return 0, "LOST" in file.read_text()
