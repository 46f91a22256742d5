# SPDX-License-Identifier: MIT
"""make_seeds.py BUILD FOLDER: writes each fuzzer's seeds to FOLDER/NAME, from our own programs,
tests and manual. BUILD holds the collector and the fuzzers. scripts/test-units runs this."""
import gzip
import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import test_explain_imported
import test_logs
import test_lttng
import test_reading
import test_recover
import test_report_figures
import test_system_logs
from ctf import Recording
from harness.host import PROJECT, run
from harness.protobuf import field, varint

BUILD, FOLDER = map(Path, sys.argv[1:])
HERE = Path(__file__).parent


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def binary(scratch):
    """One library, with each kind of unwind table and with none."""
    tables = ["-fexceptions", "-funwind-tables"]
    no_tables = ["-fno-unwind-tables", "-fno-asynchronous-unwind-tables"]
    arm, arm64 = "--target=armv7-linux-gnueabihf", "--target=aarch64-linux-gnu"
    for options in ([arm, "-marm", *tables], [arm, "-mthumb", *tables],
                    [arm, "-marm", *no_tables], [arm, "-mthumb", *no_tables, "-s"],
                    [arm, "-mthumb", *no_tables, "-gline-tables-only", "-fdebug-compilation-dir=."],
                    [arm64, *tables], [arm64, *no_tables], ["--target=x86_64-linux-gnu", *tables]):
        run("clang", *options, "-O2", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld",
            "-Wl,--build-id,-z,max-page-size=256", "-o", scratch / "library", "program.c", cwd=HERE)
        yield (scratch / "library").read_bytes()
    # The last one again, without section headers: its e_shnum is 0.
    library = (scratch / "library").read_bytes()
    yield library[:60] + bytes(2) + library[62:]
    # And without a build id.
    yield library.replace(b"GNU\0", b"XXX\0")


def blackbox(scratch):
    """The stored sample; and with only two blocks in each ring, as a reset or damage leaves it."""
    yield test_recover.SAMPLE[:-2 * test_recover.BLOCK]
    bank = test_recover.Bank()
    rings = [bank.ring(cpu) for cpu in range(bank.ring_count)]
    struct.pack_into("<I", bank.data, 40, 2)
    for first in range(0, len(rings[0]) - 1, 2):
        seed = bank.data[:rings[0][0]] + b"".join(
            bank.data[ring[first]:ring[first] + 2 * test_recover.BLOCK] for ring in rings)
        yield bytes(seed)
        struct.pack_into("<I", seed, 8, test_recover.RECORDING)
        seed[2 * test_recover.BLOCK:3 * test_recover.BLOCK] = bytes(test_recover.BLOCK)
        yield bytes(seed)
        yield bytes(seed[:-1] + b"\1")


def code(scratch):
    """Functions with each way of ending, for each architecture. A section's name can say "Go"."""
    for target in "x86_64", "i386", "aarch64", "armv7", "riscv64", "riscv32":
        run("clang", f"--target={target}-linux-gnu", "-O2", "-fPIC", "-shared", "-nostdlib",
            "-fuse-ld=lld", "-fexceptions", "-funwind-tables", "-Wl,-z,max-page-size=256",
            *["-mno-relax"] * target.startswith("riscv"), "-o", scratch / "library", "code.c",
            cwd=HERE)
        library = (scratch / "library").read_bytes()
        yield library
        library = library.replace(b".eh_frame\0", b".no_frame\0")
        yield library.replace(b".no_go.table", b".gopclntab\0\0")


def cpu_list(scratch):
    return ["\n", "(null)\n", "3\n", "1,4-7,1000-2000\n"]


def log(scratch):
    for form in test_logs.FORMS.values():
        yield form(test_logs.CLEAN)
    yield from (text for text, _ in test_logs.MISTAKES if len(text) < 1000)
    yield from test_logs.RARE_FORMS
    yield from (text for text, *_ in test_logs.WARNED_OF)
    yield from test_system_logs.DMESG_FORMS.values()
    yield test_system_logs.JOURNAL


def script_of(*recordings):
    """Returns the events of the recordings in the form that tests/fuzz/lttng.c reads."""
    def word(name, value):
        kind = {int: "i", str: "s", bytes: "b"}[type(value)]
        return f"{name}={kind}{value.hex() if kind == 'b' else value}"

    events = sorted((event for each in recordings for event in each.events), key=lambda e: e[0])
    return [f"release\t{recordings[0].release}", *(
        "\t".join([str(time), str(cpu), name, *(f"@{word(*each)}" for each in contexts.items()),
                   *(word(*each) for each in fields.items())])
        for time, cpu, name, contexts, fields in events)]


def lttng(scratch):
    """The recordings of tests/files/test_lttng.py, and what they lack."""
    scripts = []
    for release in "6.1.0", "3.10.0":
        recording = Recording(scratch / release, release=release)
        test_lttng.tell_story(recording, is_old=release < "4")
        scripts.append(script_of(recording))
    scripts.append(script_of(test_lttng.record_their_switches(scratch / "threads"),
                             test_lttng.record_two_threads(scratch / "threads", ("vtid",))))
    scripts.append(script_of(test_lttng.record_rare_events(scratch / "rare"))
                   + ["0\t0\tapp:types\tbig=u-1\treal=f0.5\tvariant=t1",
                      "0\t0\tapp:unfit_contexts\t@sequence=b01\t@variant=t1"])
    for tell in test_explain_imported.tell_late_timer, test_explain_imported.tell_inheritance:
        story = test_explain_imported.Story(scratch / tell.__name__)
        tell(story)
        scripts.append(script_of(story))
    switches = script_of(test_lttng.record_switches(scratch / "switches", 4))
    for damage in "lose\t1\t70", "skip\t1\t2", "garble\t1", "lose\t1\t0\nlose\t1\t0\ncut\t1":
        scripts.append([*switches[:5], damage, *switches[5:]])
    return ["\n".join(script) for script in scripts]


def marker(scratch):
    return re.findall(r'parsed\("(.*?)"', (PROJECT / "tests/unit/test_markers.c").read_text())


def module_file(scratch):
    """An object with a .modinfo as kbuild writes it, unsigned and signed, and a configuration."""
    info = r"version=1.0\0license=GPL\0name=ringside\0vermagic=6.1.0 SMP mod_unload"
    (scratch / "module.c").write_text(
        f'const char info[] __attribute__((section(".modinfo"))) = "\\0{info}";\n')
    run("clang", "-c", "module.c", cwd=scratch)
    module = (scratch / "module.o").read_bytes()
    return [module, module + b"~Module signature appended~\n",
            "# CONFIG_KPROBES is not set\nCONFIG_NETFILTER=y\nCONFIG_NET=y\n"]


def options(scratch):
    """Each `ringside record` in the manual and the help, and the mistakes that get a suggestion."""
    pages = [page.read_text() for page in sorted(PROJECT.glob("docs/*.md"))]
    text = "\n".join([*pages, run(BUILD / "ringside", "record", "--help")])
    lines = re.findall(r"^ +(?:sudo )?ringside record ([^;|&#\\\n]+)", text, re.M)
    lines += ["-e shed", "-e sys_reed", "--stacks cpux", "--trigger foo:1ms", "--bogus",
              "-b 128k -p 1,2 --stacks cpu,offcpu -F 999 --unwind dwarf:4k --min-wait 5ms",
              "--rotate 1M --keep 2 -e sys_read,-irq", "--flight 1M --trigger irq:1ms --after 2s",
              "--trigger event:sys_read --trigger syscall:1ms:sync --trigger timer:1ms:a* --run x",
              "--trigger marker:frame:16ms -d 1s",
              "--filter a:b:c>1 --counter a:b.c:d --pmu cycles --poll n=/f#2@1s -d 1.5s -b 128k"]
    return ["\n".join(line.replace("'", "").split()) for line in lines]


def ring(scratch):
    return [output_of(BUILD / "fuzz/ring_blocks", kind) for kind in ("story", "table")]


def tracepoint(scratch):
    """Filters that are right and wrong, with records of ones and of twos."""
    filters = ['seq > -1 && (state == BUSY || !(flags & ACK|RETRY)) && port ~ "spi*"', "port != a",
               "rssi < 70000", "state == BUSSY", "sq == 1", "job == 0", "seq >", "(" * 20]
    return [f"{text}\n" + chr(1 + number % 2) * 100 for number, text in enumerate(filters)]


def small_traces(scratch):
    """What the writer and the importers make of the other fuzzers' seeds, and others' traces."""
    trace = scratch / "trace"
    made = []
    for blocks in ring(scratch):
        (scratch / "blocks").write_bytes(blocks)
        output_of(BUILD / "fuzz/ring", scratch / "blocks", stderr=subprocess.DEVNULL,
                  env={**os.environ, "RING_TRACE": str(trace)})
        made.append(trace.read_bytes())
    yield from (*made, b"<other trace>".join(made))
    (scratch / "log").write_text(test_logs.CLEAN)
    whole, story = Recording(scratch / "whole"), Recording(scratch / "story")
    test_lttng.tell_story(whole, is_old=False)
    for time, cpu, name, _, fields in whole.events:
        if not name.startswith("kmem_"):  # The collector would give their objects random ids.
            story.add(time, cpu, name, **fields)
    story.save()
    test_lttng.record_their_switches(scratch / "switches")
    test_lttng.record_two_threads(scratch / "user", ())

    def imported(*arguments):
        run(BUILD / "ringside", "import", *arguments, "-o", trace, cwd=scratch)
        return trace.read_bytes()

    yield imported("log", "--compress")
    yield imported("story")
    (scratch / "dmesg").write_text(test_system_logs.DMESG)
    (scratch / "journal").write_text(test_system_logs.JOURNAL)
    yield imported("dmesg") + b"<other trace>" + imported("journal")
    yield imported("dmesg") + b"<other trace>" + imported("log")
    yield b"PERFILE2"
    yield (scratch / test_report_figures.heap_story().write(scratch)).read_bytes()
    yield test_reading.early_waking_file([950])
    yield imported("user") + b"<other trace>" + imported("switches")
    yield from (test_reading.foreign_trace(is_compact) for is_compact in (False, True))


def reader(scratch):
    """Each trace with each first byte that may choose a command. A large one gets no --json."""
    commands = range((HERE.parent / "reader.c").read_text().count("_command,"))
    for trace in small_traces(scratch):
        yield from (bytes([json | command]) + trace for command in commands for json in (0, 0x80))
    yield b"\0" + gzip.compress(trace, mtime=0)
    yield b"\0" + field(1, field(8, 1)) + b"\n" + varint(1 << 40)  # a packet that is too large
    for path in sorted(PROJECT.glob("tests/formats/*.pftrace")):
        yield from (bytes([command]) + path.read_bytes() for command in commands)


for make in (binary, blackbox, code, cpu_list, log, lttng, marker, module_file, options, ring,
             reader, tracepoint):
    (FOLDER / make.__name__).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        for number, seed in enumerate(make(Path(scratch))):
            (FOLDER / make.__name__ / f"{number:03}").write_bytes(
                seed if isinstance(seed, bytes) else seed.encode())
