# SPDX-License-Identifier: MIT
"""System calls and their paths, against strace, /proc and the workload's own counts."""
import json
import re
from collections import Counter, defaultdict

import pytest

from harness import host
from harness.guest import in_guest
from harness.kernels import KERNELS
from support import ALL_BUT_ARMHF, FIND_COLLECTOR, STOP_COLLECTOR, gaps, numbers, open_slices, \
    slices

STRACE_LINE = re.compile(r"(\d+) +(\w+)\((.*)\) += (\S+?)(?:<.*>)?(?: (E\w+) .*| \(.*)?$")
UNKNOWN_TO_STRACE = {"syscall_0x102": "riscv_hwprobe"}
BY_DESCRIPTOR = {"read", "write", "close", "fstat", "fstat64", "getdents64", "lseek", "_llseek"}


def calls(trace, condition="1", *arguments):
    return slices(trace, f"name glob 'sys_*' and {condition}", "path", "ret", "errno", "cut",
                  *arguments)


def read_strace(log):
    """Returns each thread's calls, as (name, result, errno, path or None)."""
    found, unfinished = defaultdict(list), {}
    for line in log.splitlines():
        tid = line.split()[0]
        if line.endswith(" <unfinished ...>"):
            unfinished[tid] = line.removesuffix(" <unfinished ...>")
            continue
        if resumed := re.match(r"\d+ +<\.\.\. \w+ resumed>(.*)", line):
            line = unfinished.pop(tid) + resumed[1]
        _, name, arguments, result, errno = STRACE_LINE.match(line).groups()
        name, path = UNKNOWN_TO_STRACE.get(name, name), None
        if name in BY_DESCRIPTOR and (named := re.match(r"\d+<(.*?)>", arguments)):
            path = named[1]
        elif name in ("openat", "unlinkat", "mkdirat"):
            folder, file = re.match(r'\w+<(.*?)>, "(.*?)"', arguments).groups()
            path = file if file[0] == "/" else f"{folder}/{file.removeprefix('./')}"
        result = None if result == "?" or errno else int(re.sub(r"^0(?=\d)", "0o", result), 0)
        found[int(tid)].append((name, result, errno, path and re.sub(r"(?<=.)/\.?$", "", path)))
    return found


@pytest.mark.only("6.12", "6.12-arm64", "6.12-armhf", "6.12-riscv64")
def test_real_programs_agree_with_strace(guest, kernel, load):
    """Both trace one run of GNU tar, a shell pipeline, and a C compiler or else m4."""
    compiler, arguments = ("m4", "tree/twice.h tree/twice.c >twice.o") \
        if kernel.arch.debian == "riscv64" else ("tcc", "-c tree/twice.c -o twice.o")
    tools = in_guest(kernel.userland("programs", "strace", "tar", compiler))
    job = guest.run(f"""
        export LD_LIBRARY_PATH={tools}/usr/lib/{kernel.arch.triplet}
        mkdir -p tree/branch out
        for n in 1 2 3; do seq 3000 >tree/branch/leaf$n; done
        echo 'int twice(int);' >tree/twice.h
        printf '#include "twice.h"\\nint twice(int x) {{ return 2 * x; }}\\n' >tree/twice.c
        ringside record -e syscall -p command -b 16M -- {tools}/usr/bin/strace -f -y -qq -s0 \\
            -o log -e signal=none sh -ec '
                {tools}/usr/bin/tar cf tree.tar tree
                {tools}/usr/bin/tar xf tree.tar -C out
                cat out/tree/branch/* missing | sort -n | uniq | wc -l
                {tools}/usr/bin/{compiler} {arguments}'
    """)
    assert job.out == "3000\n"
    theirs = read_strace(job.text("log"))
    ours = defaultdict(list)
    for call in calls(load(job)):
        ours[call.tid].append(call)

    assert len(theirs) >= 7 and sum(map(len, theirs.values())) > 500
    paths = set()
    for number, (tid, expected) in enumerate(theirs.items()):
        # strace's own child makes some calls before it lets itself be traced.
        found = ours[tid] if number else ours[tid][-len(expected):]
        assert [call.name for call in found] == [f"sys_{name}" for name, *_ in expected]
        for call, (name, result, errno, path) in zip(found, expected):
            assert call.errno == errno and not call.cut, call
            assert errno or "sigreturn" in name or call.ret == result, call
            assert path is None or call.path == path, call
            paths.add(path)
    assert {"/tmp/job/tree/twice.h", "/tmp/job/out/tree/branch/leaf3", "/tmp/job/missing"} <= paths
    assert any(path and path.startswith("pipe:[") for path in paths)


def test_a_descriptor_is_named_however_it_came(guest, load):
    job = guest.run("""
        exec </etc/passwd
        ringside record -e sys_fsync --background
        calls descriptors
        ringside stop
    """)
    expected = job.out.splitlines()
    assert len(expected) == 14 and "/tmp/job/renamed" in expected and "/host/ready" in expected
    found = calls(load(job))
    assert [(call.name, call.path) for call in found] == [("sys_fsync", path) for path in expected]


def test_a_call_on_a_descriptor_has_its_arguments_and_its_path(guest, load):
    """Without a pid filter, these calls take a shorter way through the module."""
    trace = load(guest.run("ringside record -e sys_fchmod -- calls modes"))
    assert [(call.path, call.arg1, call.errno) for call in calls(trace, "1", "arg1")] == [
        *(("/tmp/job/" + "x" * (mode + 1), 0o600 + mode, None) for mode in range(4)),
        (None, 0o604, "EBADF"), (None, 0o605, "EBADF")]


def test_relative_late_and_bad_names(guest, load):
    trace = load(guest.run("ringside record -e syscall -p command -- calls names"))
    found = calls(trace, "name in ('sys_mkdirat', 'sys_chdir', 'sys_renameat2')", "path2")
    assert [(call.path, call.errno) for call in found] == [
        ("/tmp/job/sub", None), ("/tmp/job/sub", "EEXIST"), ("/tmp/job/sub/../sub", "EEXIST"),
        ("/proc", "EEXIST"), ("/missing/absolute", "ENOENT"), (None, "ENOENT"), (None, "EFAULT"),
        ("/tmp/job/" + "x" * 508 + "...", "ENAMETOOLONG"), ("/tmp/job/sub", None),
        ("/tmp/job/sub/late", None), ("/tmp/job/sub/late", None)]
    assert found[-1].path2 == "/tmp/job/moved"
    assert calls(trace, "name = 'sys_mkdirat'", "arg0", "arg2", "arg3")[0][-3:] == \
        (-100, 0o755, None)
    assert [(call.path, call.ret) for call in calls(trace, "name = 'sys_execve'")][-1] == \
        ("/bin/true", 0)
    [unknown] = calls(trace, "name = 'sys_599'", "arg0", "arg5")
    assert (unknown.errno, unknown.arg0, unknown.arg5) == ("ENOSYS", 1, 6)


def test_a_deep_folder_and_a_chroot(guest, load):
    trace = load(guest.run("""
        part=$(printf '%0200d' 0)
        mkdir -p $part/$part/$part jail/etc
        cp /bin/busybox jail
        ringside record -e sys_write -p command -- sh -c "
            echo >$part/$part/$part/file
            chroot jail /busybox sh -c 'echo >etc/inside'"
    """))
    assert [call.path for call in calls(trace)] == \
        ["..." + f"/{'0' * 200}" * 2 + "/file", "/etc/inside"]


def test_calls_that_do_not_return_are_closed(guest, load):
    job = guest.run("""
        ringside record -e +syscall --background
        calls exec-in-thread
        sleep 1000 & echo $!
        await in-state S $! sleep
        timing mark asleep
        ringside stop
        kill $!
    """)
    trace = load(job)
    assert open_slices(trace) == []
    [sleeper], [asleep] = numbers(job.out)
    last = calls(trace, f"tid = {sleeper}")[-1]
    assert "nanosleep" in last.name and last.cut and last.ret is None
    assert last.ts < asleep < last.ts + last.dur
    ends = calls(trace, "name = 'sys_exit_group'")
    assert ends and {(call.ret, call.cut) for call in ends} == {(None, None)}
    assert [call.ret for call in calls(trace, "name = 'sys_execve' and tid != pid")][-1] == 0


def test_no_call_is_paired_across_a_gap(guest, load):
    """One CPU's gap cuts a call that began on the other. Only the flood fills the small ring."""
    job = guest.run(f"""
        ringside record -e sys_getppid,sys_clock_nanosleep,sys_clock_nanosleep_time64 -b 64k \\
            --background
        {FIND_COLLECTOR}
        taskset 1 sleep 1000 & echo $!
        await in-state S $! sleep
        {STOP_COLLECTOR}
        taskset 2 calls count 10000
        kill -CONT $collector
        await-flush
        calls count 10
        kill $!
        ringside stop
    """)
    trace = load(job, lossy=True)
    found = calls(trace)
    assert open_slices(trace) == []
    assert any(call.tid == int(job.out) and call.cut and call.dur for call in found)
    for gap in gaps(trace):
        assert "syscall" in gap.shed
        assert not [call for call in found if call.ts < gap.ts < call.ts + call.dur]
    last = [call for call in found if call.name == "sys_getppid"][-10:]
    assert [call.ret > 0 for call in last] == [True] * 10


def test_calls_are_chosen_in_the_kernel(guest, load):
    job = guest.run("""
        ringside record -e SYS_getppid,sys_execve -o two.pftrace -- calls count 9 /bin/true
        ringside status
        ringside record -e syscall,-sys_getppid -- calls count 5000
        ringside status
    """)
    found = Counter(call.name for call in calls(load(job, "two.pftrace"), "thread = 'true'"))
    assert set(found) == {"sys_getppid", "sys_execve"} and found["sys_getppid"] == 9
    assert "System calls: sys_execve sys_getppid\n" in job.out
    assert "System calls: all but sys_getppid\n" in job.out
    trace = load(job)
    assert calls(trace, "name = 'sys_getppid'") == [] and calls(trace, "name = 'sys_exit_group'")
    assert int(re.findall(r"Recorded ([\d,]+)", job.err)[1].replace(",", "")) < 2000


def test_the_collector_leaves_itself_out(guest, load):
    job = guest.run(f"""
        ringside record -e syscall,fault --background
        {FIND_COLLECTOR}
        await-flush
        ringside stop
        echo $collector
    """)
    trace = load(job)
    assert calls(trace) and slices(trace, f"pid = {int(job.out)}") == []


def test_many_earlier_children_are_followed_while_others_come_and_go(guest, load):
    """The module pauses several times as it looks for them."""
    job = guest.run("""
        mkfifo go
        exec 3<>go
        sh -c 'for each in $(seq 60); do (read x <&3; exec calls count 1) & done
            : >born; wait' &
        parent=$!
        while [ ! -e done ]; do /bin/true; done &
        await test -e born
        ringside record -e sys_getppid -p $parent --background
        : >done
        yes '' | head -n 60 >&3
        wait
        ringside stop
    """)
    assert len({call.pid for call in calls(load(job), "thread = 'calls'")}) == 60


def test_pids_are_followed_with_their_children(guest, load):
    job = guest.run("""
        mkfifo old new other
        sh -c 'sh -c ": >old_is_born; read x <old; exec calls count 11" &
            read x <new; calls count 12; wait; : >chosen_is_done' &
        chosen=$!
        sh -c 'read x <other; calls count 100; memory churn 20; : >other_is_done' &
        await test -e old_is_born
        ringside record -e sched,sys_getppid,fault,alloc -p " $chosen, command" -- sh -c '
            echo >new; echo >old; echo >other; calls count 13
            await test -e chosen_is_done -a -e other_is_done'
        wait
        echo $chosen $!
    """)
    [[chosen, other]] = numbers(job.out)
    trace = load(job)
    counts = Counter(call.pid for call in calls(trace, "thread = 'calls'"))
    assert sorted(counts.values()) == [11, 12, 13]
    assert slices(trace, f"pid = {chosen} and name = 'minor fault'")
    outsiders = f"(pid = {other} or thread = 'churner')"
    assert slices(trace, f"{outsiders} and name not glob '*free'") == []
    assert trace.value("""select count(*) from sched join thread using (utid)
        where name = 'churner'""") > 0


def build_narrow(kernel, folder):
    """Builds a 32-bit program that this 64-bit kernel can run."""
    builder, flag = {"amd64": (kernel, "-m32"),
                     "arm64": (KERNELS["6.12-armhf"], "-marm")}[kernel.arch.debian]
    host.run(builder.compiler, f"--sysroot={builder.sysroot}", flag, "-O2", "-static",
             f"-I{builder.sysroot}/usr/include/{builder.arch.triplet}",
             "-nostdlib", "-fno-pie", "-no-pie", "-o", folder / "narrow",
             host.PROJECT / "tests/special/narrow.c")
    return folder / "narrow"


# Debian's RISC-V kernel runs no 32-bit programs.
@pytest.mark.only(*(name for name in ALL_BUT_ARMHF if "riscv" not in name))
@pytest.mark.parametrize("events", ["syscall", "sys_getppid,sys_openat,sys_fcntl64,sys_execve"])
def test_32_and_64_bit_programs_together(guest, kernel, load, tmp_path, events):
    job = guest.run(f"""
        cp {guest.share(build_narrow(kernel, tmp_path))} /tmp/narrow
        ringside record -e {events} -- sh -c '
            calls count 200 & calls count 3 /tmp/narrow & echo $!; wait'
    """)
    trace = load(job)
    assert sorted(Counter(call.pid for call in calls(
        trace, "name = 'sys_getppid' and thread = 'calls'")).values()) == [3 + 7 + 5, 200]
    own = calls(trace, f"pid = {int(job.out)}", "arg0")
    start = [call.path for call in own].index("/tmp/narrow")
    assert [(call.name, call.path, call.ret, call.errno) for call in own[start + 8:start + 11]] == [
        ("sys_openat", "/tmp/job/missing", -2, "ENOENT"), ("sys_fcntl64", "/tmp/job/.out", 0, None),
        ("sys_execve", "/bin/calls", 0, None)]
    assert [call.name for call in own[start + 1:start + 8]] == ["sys_getppid"] * 7
    assert (own[start].ret, own[start + 8].arg0) == (0, -100)


@pytest.mark.long
def test_the_table_is_what_the_headers_give():
    table = host.run(host.PROJECT / "scripts/syscall-table")
    rows = [line for line in table.splitlines() if line.startswith("{")]
    assert rows == [line for line in (host.PROJECT / "module/uapi/syscall_table.h").read_text()
                    .splitlines() if line.startswith("{")], "Run scripts/syscall-table."


@pytest.mark.kernels("6.12", "6.12-armhf")
@pytest.mark.parametrize("events", ["syscall", "sys_read,sys_chdir,sys_fchdir"])
def test_calls_that_seccomp_refuses(guest, load, events):
    """The read() begins before the capture, and so has no entry either."""
    job = guest.run(f"""
        mkfifo go
        refused filtered 5 <>go &
        await grep -q 'Seccomp:.2' /proc/$!/status
        await in-state S $!
        ringside record -e {events} -p $! --background
        echo >go
        wait $!
        ringside stop
        ringside report syscalls --json trace.pftrace >report
    """)
    calls = slices(load(job), "name glob 'sys_*'", "seccomp", "errno", "path", "signal", "ret")
    assert [(call.name, call.errno, call.path, call.signal, call.ret) for call in calls
            if call.seccomp] == \
        [("sys_chdir", "EPERM", "/tmp", None, -1)] * 5 \
        + [("sys_fchdir", None, None, "SIGSYS", None)]
    assert {row["name"]: row["errors"] for row in json.loads(job.text("report"))["calls"]
            if row["errors"]} == {"sys_chdir": 5, "sys_fchdir": 1}


@pytest.mark.kernels("6.12", "6.12-armhf")
def test_restarts_and_sigreturn_are_no_errors(guest, load):
    job = guest.run("""
        ringside record -e syscall -p command -- sh -c 'echo $$; exec refused interrupted'
        ringside report syscalls --json -p $(cat .out) trace.pftrace >report
    """)
    calls = slices(load(job), f"pid = {int(job.out)}", "errno", "ret")
    assert [call.errno for call in calls if call.name == "sys_read"][-2:] == ["ERESTARTSYS", None]
    assert [(call.ret, call.errno) for call in calls if "sigreturn" in call.name][-1] == (-4, None)
    assert not [row for row in json.loads(job.text("report"))["calls"]
                if row["errors"] and row["name"].endswith(("sys_read", "sigreturn"))]
