# SPDX-License-Identifier: MIT
"""--probe: a slice for each call of any function."""
import pytest

from boards import assert_says, refusal
from stacks import compile_special, functions
from support import open_slices, slices

ARGUMENTS = [f"arg{place}" for place in range(6)]


def calls(trace, name):
    return slices(trace, f"name = '{name}' and category = 'probe'", *ARGUMENTS, "ret", "caller",
                  "stack", "cut")


def test_calls_in_a_program_a_library_and_the_kernel(guest, kernel, load):
    has_returns = kernel.arch.debian != "armhf"
    job = guest.run("""
        # A process outside the filter makes the same calls during the capture.
        mkfifo begin end
        (: <begin; stacks call 3 >/dev/null; : >end) &
        ringside record --probe user:stacks:six --probe user:libc:memset --probe kernel:vfs_write \
            --probe user:/bin/stacks:jump_out --stacks probe -p command -- sh -c '
                : >begin; : <end; exec stacks call 50'
    """)
    trace = load(job)
    sixes = calls(trace, "six")
    assert [[getattr(call, name) for name in (*ARGUMENTS, "ret")] for call in sixes] \
        == [[i, 20, 300, 4000, 50000, 600000, -654320 - i if has_returns else None]
            for i in range(50)]
    assert all((call.dur > 0) == has_returns and call.depth == 0 and call.caller == "call"
               and functions(call.stack)[:2] == ["six", "call"] and "main" in call.stack
               for call in sixes)

    fills = [call for call in calls(trace, "memset") if call.caller == "call"]
    assert [(call.arg1, call.arg2) for call in fills] == [(77, 99)] * 50

    writes = calls(trace, "vfs_write")
    assert [(call.arg2, call.ret, call.caller) for call in writes] \
        == [(7, None if kernel.arch.debian == "riscv64" else 7, "ksys_write")] * 50
    assert all(functions(call.stack)[:2] == ["vfs_write", "ksys_write"]
               and functions(call.stack).count("ksys_write") == 1 and "main" in call.stack
               for call in writes)

    assert [call.cut for call in calls(trace, "jump_out")] == [1 if has_returns else None] * 50
    # The last call is not missed, but cut by its thread's end.
    assert ("Missed the returns of 49 probed calls" in job.err) == has_returns
    assert open_slices(trace) == []


@pytest.mark.parametrize("probe, words", [
    ("user:stacks:sixx", ["/bin/stacks has no function", "inlined"]),
    ("user:stacks:0x7000000", ["no code at"]),
    ("user:/nowhere:main", ["cannot open /nowhere"]),
    ("user:/init:main", ["not a program or library"]),
])
def test_a_function_that_cannot_be_probed(guest, probe, words):
    assert_says(refusal(guest, f"echo old >trace.pftrace; ringside record --probe {probe} -d 1ms"),
                *words)
    assert guest.run("ringside status --json").out.count('"running": false') == 1


@pytest.mark.only("6.12-armhf")
def test_thumb_code_is_refused(guest):
    assert_says(refusal(guest, "ringside record --probe user:stacks:main"), "Thumb", "-marm")


@pytest.mark.long
@pytest.mark.only("6.12-tiny")
def test_a_kernel_without_uprobes(guest):
    assert_says(refusal(guest, "ringside record --probe user:stacks:main -d 1ms"),
                "CONFIG_UPROBE_EVENTS")


def compile_twins(folder, kernel):
    other = compile_special(folder, "twins", "-c", "-DOTHER", for_kernel=kernel.name, output="o.o")
    return compile_special(folder, "twins", other, for_kernel=kernel.name)


@pytest.mark.only("6.12", "5.10", "6.12-arm64")
def test_every_function_of_a_name_is_probed(guest, kernel, load, tmp_path):
    job = guest.run(f"""cp {guest.share(compile_twins(tmp_path, kernel))} .
        ringside record -e sched --probe user:./twins:twin -- ./twins""")
    calls = slices(load(job), "name = 'twin'", "arg0", "ret")
    assert [(call.arg0, call.ret) for call in calls] == \
        [(n, n + 1) for n in [*range(3), *range(50)]]


@pytest.mark.only("6.12", "5.10")
@pytest.mark.parametrize("file", ["libc", "./twins"])
def test_a_function_of_the_vdso_is_probed_in_its_caller(guest, kernel, load, tmp_path, file):
    job = guest.run(f"""cp {guest.share(compile_twins(tmp_path, kernel))} .
        date +%s
        ringside record -e sched --probe user:{file}:time -- ./twins
        date +%s
        ringside record --probe user:libc:time -d 1ms 2>alone || echo $?""")
    before, after, status = map(int, job.out.split())
    results = [call.ret for call in slices(load(job), "name = 'time'", "ret")]
    assert len(results) == 3 and all(before - 1 <= result <= after for result in results)
    assert "only the calls that ./twins itself makes" in job.err
    assert status == 1 and "user:FILE:time" in job.text("alone")
