# SPDX-License-Identifier: MIT
"""Stacks of stripped programs, named on the host.

The guests count instructions. On a loaded host, a short sleep can be over before its thread has
left the CPU, and then there is no wait to have a stack."""
import re
import shutil

import pytest

from harness import build
from harness.host import PROJECT, run
from stacks import ARCHITECTURES, compile_special, functions, waits

pytestmark = pytest.mark.only(*ARCHITECTURES, "6.12-arm64", "6.12-riscv64", "5.10")


def split(kernel, program, debug_file):
    """Leaves the program stripped, with a debuglink."""
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run(f"{kernel.cross_prefix}objcopy", "--only-keep-debug", program, debug_file)
    run(f"{kernel.cross_prefix}objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}",
        program)


def by_build_id(root, program):
    digits = re.search(r"Build ID: (\w+)", run("readelf", "-n", program))[1]
    return root / f"usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug"


def sleep_of(trace):
    """Returns the stack of the trace's only nanosleep."""
    [wait] = [wait for wait in waits(trace) if "nanosleep" in wait.name]
    return " < ".join(functions(wait.stack))


def test_a_stripped_program_on_a_stock_libc(counted_guest, kernel, ringside, opened, tmp_path):
    program = compile_special(tmp_path, "chain", for_kernel=kernel.name)
    split(kernel, program, tmp_path / "link/opt/.debug/chain.dbg")
    for copy in tmp_path / "yocto/opt/.debug/chain", by_build_id(tmp_path / "ids", program):
        copy.parent.mkdir(parents=True)
        shutil.copy(tmp_path / "link/opt/.debug/chain.dbg", copy)
    shutil.copy(program, tmp_path / "link/opt")
    job = counted_guest.run(f"""mkdir -p /opt; cp {counted_guest.share(program)} /opt
        ringside record --stacks offcpu -p command -- /opt/chain""")
    recorded = job.folder / "trace.pftrace"
    # RISC-V's programs export main.
    nameless = r"chain\+0x\w+"
    main = "main" if kernel.arch.debian == "riscv64" else nameless
    assert re.search(rf"nanosleep\w* < {nameless} < {nameless} < {main} < ",
                     sleep_of(opened(recorded)))

    for root in "yocto", "ids", "link":
        ringside("symbolize", recorded, "--sysroot", root, "-o", "named")
        chain = sleep_of(opened("named"))
        assert re.search(r"nanosleep\w* < inlined < f < g < main < ", chain), root
    assert ";main;g;f;inlined;" in ringside("report", "stacks", "--folded", "named").out
    source = (PROJECT / "tests/special/chain.c").read_text().splitlines()
    for command in ("print",), ("report", "stacks"), ("report", "stacks", "--svg", "-"):
        lines = dict(re.findall(r"(\w+) \(chain\.c:(\d+)\)",
                                ringside(*command, "--lines", "named").out))
        for caller, callee in ("inlined", "sleep("), ("f", "inlined("), ("g", "f("):
            assert callee in source[int(lines[caller]) - 1]

    other = compile_special(tmp_path, "chain", "-O1", for_kernel=kernel.name, output="other")
    split(kernel, other, tmp_path / "wrong/opt/.debug/chain")
    for output in "named", "new":
        done = ringside("symbolize", recorded, "--sysroot", "wrong", "-o", output, status=1)
    assert "refusing wrong/opt/.debug/chain: its build id" in done.err
    assert sleep_of(opened("named")) == chain
    assert sleep_of(opened("new")) == sleep_of(opened(recorded))


@pytest.mark.parametrize("is_late", [False, True])
def test_a_brief_program_that_is_deleted(counted_guest, kernel, ringside, opened, tmp_path,
                                         is_late):
    """A collector that is too late to open the files has no tables to unwind by."""
    flags = ["-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"]
    files = [compile_special(tmp_path, "chain", *flags, "-DLOADER", "-pie", "-fPIE", "-ldl",
                             for_kernel=kernel.name, output="loader"),
             compile_special(tmp_path, "chain", *flags, "-DLIBRARY", "-shared", "-fPIC",
                             for_kernel=kernel.name, output="plugin.so")]
    for file in files:
        split(kernel, file, by_build_id(tmp_path / "ids", file))
    pause, resume = ("kill -STOP $PPID", "kill -CONT $PPID") if is_late else ("true", "true")
    job = counted_guest.run(f"""cp {" ".join(map(counted_guest.share, files))} .
        ringside record --stacks offcpu -p command -- sh -c '
            {pause}; ./loader ./plugin.so; rm loader plugin.so; {resume}'""")
    assert "plugin.so+0x" in sleep_of(opened(job.folder / "trace.pftrace"))
    # Linux 5.10 does not tell the build ids of mappings.
    lacks_build_ids = is_late and kernel.name == "5.10"
    ringside("symbolize", job.folder / "trace.pftrace", "--sysroot", "ids", "-o", "named",
             status=int(lacks_build_ids))
    stack = sleep_of(opened("named"))
    if not is_late:
        assert "< inlined < f < g < main < " in stack
    elif lacks_build_ids:
        assert "plugin.so+0x" in stack
    else:
        assert "< inlined < f < g < main < " in stack or stack.endswith("< inlined < f < [cut]")


@pytest.mark.only("6.12")
def test_cpp_names_and_source_lines(counted_guest, kernel, ringside, opened, tmp_path):
    run("g++", "-O2", "-g", "-o", tmp_path / "shapes", PROJECT / "tests/special/shapes.cc")
    run("strip", "-o", tmp_path / "stripped", tmp_path / "shapes")
    shutil.copy(build.programs(kernel)[-1].with_name("stacks"), tmp_path)
    job = counted_guest.run(f"""cp {counted_guest.share(tmp_path / "stripped")} shapes
        ringside record --stacks offcpu,cpu -p command -- sh -c './shapes; stacks shares 120'""")
    ringside("symbolize", job.folder / "trace.pftrace", "--sysroot", ".", "-o", "named")
    trace = opened("named")
    assert "shapes::box<long>::rest(long) < main" in sleep_of(trace)
    source = (PROJECT / "tests/workloads/stacks.c").read_text().splitlines()
    lines = trace.rows("select name, source_file, line_number from stack_profile_symbol")
    assert {source[number - 1].strip() for name, file, number in lines
            if name == "shares" and file.endswith("stacks.c")} >= {"half();", "third();"}


def compile_named(folder, kernel, symbol, *flags, output="named"):
    return compile_special(folder, "named", f'-DSYMBOL="{symbol}"', *flags, for_kernel=kernel.name,
                           output=output)


@pytest.mark.parametrize("symbol", ["_RNvNtCs1234_4pump5motor4wait",
                                    "_ZN4pump5motor4wait17h0123456789abcdefE"])
def test_a_rust_name_in_minidebuginfo_in_another_folder(counted_guest, kernel, ringside, opened,
                                                        tmp_path, symbol):
    (tmp_path / "root/usr/libexec").mkdir(parents=True)
    program = compile_named(tmp_path / "root/usr/libexec", kernel, symbol)
    objcopy = f"{kernel.cross_prefix}objcopy"
    run(objcopy, "--only-keep-debug", "--strip-debug", program, tmp_path / "names")
    run("xz", tmp_path / "names")
    run(objcopy, "--strip-all", f"--add-section=.gnu_debugdata={tmp_path}/names.xz", program)
    job = counted_guest.run(f"""cp {counted_guest.share(program)} /tmp/renamed
        ringside record --stacks offcpu -p command -- /tmp/renamed; rm /tmp/renamed""")

    ringside("symbolize", job.folder / "trace.pftrace", "--sysroot", "root", "-o", "named")
    assert "pump::motor::wait < main" in sleep_of(opened("named"))
    (tmp_path / "empty").mkdir()
    assert "found none of the programs" in ringside(
        "symbolize", job.folder / "trace.pftrace", "--sysroot", "empty", "-o", "no", status=1).err


@pytest.mark.only("6.12", "5.10")
def test_a_file_without_a_build_id_that_is_overwritten(counted_guest, kernel, load, tmp_path):
    first, second = (counted_guest.share(compile_named(
        tmp_path, kernel, name, "-Wl,--build-id=none", output=name)) for name in ("first", "later"))
    job = counted_guest.run(f"""
        cp {first} {second} .
        ringside record --stacks offcpu --background
        cat first >app; chmod +x app; ./app
        await-flush
        cat later >app; ./app
        await-flush
        cat first >app; ./app; cat later >app
        ringside stop
    """)
    stacks = [functions(wait.stack) for wait in waits(load(job)) if wait.thread == "app"
              and "nanosleep" in wait.name]
    assert ["first" in stack for stack in stacks[:2]] == [True, False]
    assert ["later" in stack for stack in stacks] == [False, True, False]
