# SPDX-License-Identifier: MIT
"""top, and print on a trace that is still being recorded."""
import json
import re

import pytest

from harness.kernels import KERNELS
from support import ENDLESS, MS


def frames(job, name="frames"):
    return [json.loads(line) for line in job.text(name).splitlines()]


def rows(found, table, **wanted):
    return [row for frame in found for row in frame[table] if wanted.items() <= row.items()]


START_TOP = """ringside top --json -i 200ms >frames & top=$!
    await test -s frames"""
# Two more frames make sure that one has begun and ended since.
STOP_TOP = """await awk "END { exit NR < $(wc -l <frames) + 2 }" frames
    kill $top; wait $top"""


@pytest.mark.only(*KERNELS)  # The kernels that we build have no /proc/PID/schedstat.
def test_top_agrees_with_proc(counted_guest):
    job = counted_guest.run(f"""{START_TOP}
        for each in 1 2; do timing spin {ENDLESS} & pids="$pids $!"; done
        sleep 1; kill -STOP $pids
        for pid in $pids; do await in-state T $pid; echo $pid $(cat /proc/$pid/schedstat); done
        {STOP_TOP}; kill -KILL $pids; wait""")
    found = frames(job)
    assert all(a["ts"] + a["duration_ns"] == b["ts"] for a, b in zip(found, found[1:]))
    for frame in found[1:]:
        [cpu] = frame["cpus"]
        assert cpu["busy_ns"] + cpu["idle_ns"] == frame["duration_ns"] and not frame["lost"]
        assert sum(row["running_ns"] for row in frame["threads"]) == cpu["busy_ns"]
    lines = [list(map(int, line.split())) for line in job.out.splitlines()]
    assert len(lines) == 2
    for pid, running, waiting, turns in lines:
        own = rows(found, "threads", tid=pid)
        assert running > 400 * MS
        assert own[-1]["total_running_ns"] == sum(row["running_ns"] for row in own) \
            == pytest.approx(running, rel=0.01)
        assert sum(row["runnable_ns"] for row in own) == pytest.approx(waiting, rel=0.01)
        assert sum(row["switches"] for row in own) == turns


@pytest.mark.kernels("6.12", "6.12-armhf")
def test_top_beside_a_capture(guest, load, ringside):
    job = guest.run(f"""ringside record -b 16M --background
        {START_TOP}
        tasks brief 30 >born; disk deep /dev/vda 4 50 >/dev/null
        ringside status --json >status
        ringside stop
        {STOP_TOP}""")
    found, trace = frames(job), load(job)
    assert json.loads(job.text("status"))["running"]
    assert not any(frame["lost"] for frame in found)
    for serial, pid in map(str.split, job.text("born").splitlines()):
        assert rows(found, "threads", tid=int(pid), name=f"p{serial}")
    assert sum(frame["started"] for frame in found) >= 90 <= sum(frame["exited"] for frame in found)
    reported = json.loads(ringside("report", "block", "--json", job.folder / "trace.pftrace").out)
    [read] = [row for row in reported["disks"] if (row["disk"], row["op"]) == ("vda", "read")]
    disks = rows(found, "disks", disk="vda")
    assert sum(row["reads"] for row in disks) == read["count"] >= 50
    assert sum(row["read_bytes"] for row in disks) == read["bytes"]
    assert {row["name"] for row in rows(found, "irqs")} >= set(trace.column(
        "select substr(name, 6, length(name) - 6) from slice where name glob 'IRQ (*req*'"))
    assert rows(found, "irqs", kind="soft")


def test_top_shows_the_worst_latency(counted_guest, load):
    job = counted_guest.run(f"""{START_TOP}
        ringside record -- timing late-wakeup 50
        {STOP_TOP}""")
    tid, worst = load(job).rows("""select tid, max(dur) from thread_state join thread using (utid)
        where state = 'R' and name = 'sleeper'""")[0]
    assert worst > 20 * MS
    assert max(row["max_wakeup_ns"] for row in rows(frames(job), "threads", tid=tid)) \
        == pytest.approx(worst, abs=20_000)
    assert rows(frames(job), "threads", tid=tid, priority="FIFO 1")


def test_top_on_a_serial_console_and_in_a_pipe(counted_guest):
    job = counted_guest.run("""mkfifo silent; name=$(printf 'a\\033[2Jb')
        doze() { printf %s "$name" >/proc/self/comm; while :; do read -t 0.1 line || :; done; }
        for each in $(seq 30); do doze <>silent & all="$all $!"; done
        await running 30 "$name"
        TERM=vt102 pipe terminal sh -c 'ringside top -n 2; stty -a >settings 2>&1' >screen
        ringside top -n 2 -i 0.5 --by-name -p 'a*b' --sort latency >plain
        ringside top -i 100ms | head -n 1 >first
        fails 2 ringside top -i 1ms
        kill $all; wait; rm silent""")
    screens = job.text("screen").split("\033[H")[1:]
    assert len(screens) == 2 and " icanon" in job.text("settings")
    for screen in screens:
        lines = screen.removesuffix("\033[J").replace("\033[K", "").splitlines()
        assert len(lines) == 23 and max(map(len, lines)) < 80 and "\033" not in "".join(lines)
        assert re.search(r"busy %.*worst us.*a\\x1b\[2Jb.*interrupt", screen, re.S)
    assert "\033" not in job.text("plain")
    assert len(re.findall(r"^At ", job.text("plain"), re.M)) == 2
    assert re.search(r"^ +30 +a\\x1b\[2Jb", job.text("plain"), re.M)
    assert job.text("first").startswith("At ")


@pytest.mark.parametrize("options", ["", "--compress"])
def test_print_keeps_up(counted_guest, ringside, options):
    """Each line is stamped as it arrives. The recording's end must not be what brings it."""
    job = counted_guest.run(f"""stamp() {{
            while read -r line; do read -r now rest </proc/uptime; echo "$now $line"; done
        }}
        ringside record {options} -o - | tee piped |
            ringside print --json -e marker - | stamp >pipe &
        await status-has '"running": true'
        ringside record {options} --name file -o file --background
        ringside print --follow --json -e marker file | stamp >follow &
        for each in 1 2 3 4 5; do ringside mark instant m$each; sleep 0.37; done
        await grep -q m5 pipe; await grep -q m5 follow
        ringside stop --name file; ringside stop; wait
        cat piped | ringside print - >live""")
    for name in "pipe", "follow":
        lines = [line.split(" ", 1) for line in job.text(name).splitlines()]
        assert [json.loads(event)["name"] for _, event in lines] == ["m1", "m2", "m3", "m4", "m5"]
        assert max(float(now) - json.loads(event)["ts"] / 1e9 for now, event in lines) < 1
    assert job.text("live") == ringside("print", job.folder / "piped").out
    assert "cut short" not in job.err


def test_ctrl_c_ends_a_pipeline_cleanly(guest):
    job = guest.run("""pipe terminal sh -c '
            trap : INT
            (await test -s lines; kill -INT 0) &
            ringside record -o - | ringside print - >lines' >screen""")
    assert "Recorded" in job.text("screen") and "ringside:" not in job.text("screen")
