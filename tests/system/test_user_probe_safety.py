# SPDX-License-Identifier: MIT
"""A user probe changes nothing that a program does, however its calls end."""
import re

import pytest

from boards import assert_says, refusal
from harness.host import PROJECT, run
from stacks import compile_special, functions, waits
from support import MS, X86_KERNELS, open_slices, slices

ENDINGS = """returns_early switches jumps_to_own jumps_to_libc jumps_by_pointer jumps_out_of_sight
    has_cold_part recurses yields has_label jumps_back""".split()
RECORD = "ringside record -e sched -p command"
COUNT = 14


def probes(program, names):
    return " ".join(f"--probe user:{program}:{name}" for name in names)


def calls(trace, name):
    return slices(trace, f"name = '{name}' and category = 'probe'", "arg0", "ret", "cut",
                  "tail_call", "caller", "stack")


def install_endings(guest, folder, *flags):
    """Returns the address of each of the program's symbols."""
    kernel = guest.machine.kernel
    program = compile_special(folder, "endings", "-D_GNU_SOURCE", "-funwind-tables", *flags,
                              *["-marm"] * (kernel.arch.debian == "armhf"), for_kernel=kernel.name)
    guest.run(f"cp {guest.share(program)} /bin")
    return {name: int(address, 16) for address, name in re.findall(
        r"^(\w+) . (\w+)$", run(f"{kernel.cross_prefix}nm", program), re.M)}


@pytest.mark.kernels("6.12", "6.12-armhf")
@pytest.mark.parametrize("level", ["-O2", "-O0"])
def test_each_way_of_ending(guest, kernel, load, tmp_path, level):
    install_endings(guest, tmp_path, level)
    job = guest.run(f"""endings {COUNT} >alone
        {RECORD} {probes("endings", ENDINGS)} -- endings {COUNT}""")
    assert job.out == job.text("alone")
    trace = load(job)
    assert open_slices(trace) == []
    for name in ENDINGS:
        logged = [(int(argument), None if result == "-" else int(result)) for function, argument,
                  result in map(str.split, job.out.splitlines()) if function == name]
        is_lost = name == "jumps_out_of_sight" and level == "-O2"
        if kernel.arch.debian == "armhf" or is_lost:
            logged = [(argument, None) for argument, _ in logged]
        found = sorted(calls(trace, name), key=lambda call: (call.ts + call.dur, -call.depth))
        if kernel.arch.debian == "armhf":
            assert sorted((call.arg0, call.ret) for call in found) == sorted(logged), name
            continue
        assert [(call.arg0, call.ret) for call in found] == logged and len(found) >= COUNT, name
        assert all(bool(call.cut) == (call.ret is None) and bool(call.tail_call) == is_lost
                   for call in found), name
        if name == "jumps_to_libc":
            assert min(call.dur for call in found) >= 2 * MS


@pytest.mark.kernels("6.12", "6.12-armhf")
def test_an_address_inside_a_function(guest, load, tmp_path):
    address = install_endings(guest, tmp_path)["inside"]
    job = guest.run(f"""endings {COUNT} >alone
        {RECORD} --probe user:endings:{address:#x} --stacks probe -- endings {COUNT}""")
    assert job.out == job.text("alone") and "not the start of a function" in job.err
    assert [(call.dur, call.arg0, functions(call.stack)[:2])
            for call in calls(load(job), f"{address:#x}")] \
        == [(0, None, ["has_label", "call_each"])] * COUNT


@pytest.mark.only("6.12", "6.12-arm64")
def test_an_address_inside_an_instruction_is_refused(guest, tmp_path):
    # On x86 the instruction before the label is a call, of five bytes.
    address = install_endings(guest, tmp_path)["inside"] - 2
    assert_says(refusal(guest, f"ringside record -d 1ms --probe user:endings:{address:#x}"),
                "not the start of an instruction")


@pytest.mark.kernels("6.12", "6.12-armhf")
def test_stacks_beneath_a_probe_are_whole(guest, load, tmp_path):
    install_endings(guest, tmp_path, "-fno-optimize-sibling-calls")
    job = guest.run(f"""{RECORD} --stacks offcpu --min-wait 1ms \\
        {probes("endings", ["call_each", "jumps_to_libc"])} -- endings {COUNT}""")
    stacks = [wait.stack for wait in waits(load(job)) if "nanosleep" in wait.stack]
    assert stacks and all("jumps_to_libc < call_each < main" in stack for stack in stacks)


@pytest.mark.only("6.12", "6.12-arm64", "5.10", "6.12-riscv64")
def test_functions_of_libc(guest, load, tmp_path):
    install_endings(guest, tmp_path)
    names = "malloc free calloc realloc _setjmp swapcontext printf memcpy".split()
    job = guest.run(f"""endings {COUNT} >alone
        {RECORD} {probes("libc", names)} -- endings {COUNT}""")
    assert job.out == job.text("alone") and "'malloc' records instants" not in job.err
    trace = load(job)
    mallocs = calls(trace, "malloc")
    # Before glibc 2.34, the first call jumps through __malloc_hook, which calls malloc again.
    if guest.machine.kernel.base_suite == "bullseye":
        assert mallocs.pop(0).tail_call
    assert mallocs and all(call.ret and call.dur for call in mallocs)
    assert [call.ret for call in calls(trace, "printf")] \
        == [len(line) + 1 for line in job.out.splitlines()]


@pytest.mark.only(*X86_KERNELS)
def test_exceptions(guest, load, tmp_path):
    run("g++", "-O2", "-static", "-o", tmp_path / "throws", PROJECT / "tests/special/throws.cc")
    job = guest.run(f"""cp {guest.share(tmp_path / "throws")} /bin
        throws >alone
        {RECORD} {probes("throws", ["parse", "relay", "catches", "__cxa_throw"])} -- throws""")
    assert job.out == job.text("alone")
    trace = load(job)
    assert [call.ret for call in calls(trace, "catches")] \
        == [int(line) for line in job.out.split() if line != "unwound"]
    for name, more in ("parse", 0), ("relay", 100):
        assert [(call.ret, call.cut) for call in calls(trace, name)] \
            == [(None, 1) if n % 2 else (n + more, None) for n in range(10)]


@pytest.mark.only("6.12", "6.12-arm64")
def test_go(guest, kernel, load, tmp_path):
    run("env", f"GOARCH={kernel.arch.debian}", f"GOCACHE={tmp_path}/cache", "CGO_ENABLED=0",
        "go", "build", "-o", tmp_path / "grows", PROJECT / "tests/special/grows.go")
    job = guest.run(f"""cp {guest.share(tmp_path / "grows")} /bin
        {RECORD} --probe user:grows:main.descend -- sh -c 'grows 2>&1'""")
    assert int(job.out) == 3 * sum(range(100)) and "it is Go code" in job.err
    assert [call.dur for call in calls(load(job), "main.descend")] == [0] * 300
