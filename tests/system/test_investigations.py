# SPDX-License-Identifier: MIT
"""Runs the commands of the six investigations in docs/tutorial.md, and checks each diagnosis.
The diagnoses compare times, so the guests count instructions."""
import json
import re

import pytest

from harness.host import PROJECT

pytestmark = pytest.mark.only("6.12", "6.12-arm64")


def investigate(guest, number):
    """Runs the commands of that section. Returns the JSON of each of its reports."""
    section = re.search(rf"^## {number}\. .*?(?=^## |\Z)",
                        (PROJECT / "docs/tutorial.md").read_text(), re.M | re.S)[0]
    commands = re.findall(r"^    \$ (.*)", section.replace("./", ""), re.M)
    job = guest.run("\n".join(
        f"{command}; echo; {command} --json >{place}.json" if "ringside report" in command
        else f"{command} >/dev/null || true" for place, command in enumerate(commands)))
    print(job.out)
    assert max(map(len, job.out.splitlines())) <= 100
    return [json.loads(job.text(f"{place}.json")) for place, command in enumerate(commands)
            if "ringside report" in command]


def weight_under(node, name):
    return node["total"] if node["name"] == name else \
        sum(weight_under(child, name) for child in node["children"])


def test_a_server_that_idles(counted_guest):
    locks, wakers, sleeps = investigate(counted_guest, 1)
    worst = locks["futexes"][0]
    assert (worst["thread"], worst["caller"]) == ("worker", "look_up")
    assert worst["total_ns"] > 0.7 * 4 * 10 * 100e6
    assert weight_under(wakers["tree"], "refresh_cache") > 0.7 * 10 * 100e6
    assert weight_under(sleeps["tree"], "usleep") == pytest.approx(10 * 100e6, rel=0.2)


def test_a_herd(counted_guest):
    herd, wakers, single = investigate(counted_guest, 2)

    def wakeups(report):
        return sum(row["count"] for row in report["threads"] if row["name"] == "worker")

    assert wakeups(herd) > 0.9 * 16 * 50 and wakeups(single) < 150
    assert weight_under(wakers["tree"], "pthread_cond_broadcast") > 0.9 * wakers["tree"]["total"]


def test_tiny_memsets(counted_guest):
    [report] = investigate(counted_guest, 3)
    first, *rest = report["calls"]
    assert (first["function"], first["caller"], first["max"]) == ("memset", "clear_pixel", 4)
    assert first["count"] > 20 * sum(row["count"] for row in rest) > 0


def test_small_writes(counted_guest):
    small, large = ([row for row in report["files"] if row["name"] == "sys_write"
                     and row["path"].startswith("pipe:")][0]
                    for report in investigate(counted_guest, 4))
    assert (small["count"], small["bytes"]) == (4096, 65536)
    assert (large["count"], large["bytes"]) == (4, 65536)
    # The longest of each is left out, since it may hold another thread's turn on the CPU.
    assert small["total_ns"] - small["max_ns"] > 5 * (large["total_ns"] - large["max_ns"]) * 4 / 3


def test_running_out_of_memory(boot):
    [report] = investigate(boot(private=True, cpus=1, memory_mib=256, counts_instructions=True), 5)
    first, second = report["sites"][:2]
    assert (first["call_site"], second["call_site"]) == ("decode_picture", "read_request")
    assert first["outstanding_bytes"] > 80 << 20 and second["outstanding_bytes"] == 0
    victim = report["processes"][0]
    assert victim["name"] == "glutton" and victim["oom_kill_ts"] >= victim["peak_ts"] - 10 ** 9


def test_a_build_that_waits_for_its_cpu(counted_guest):
    requests, threads = investigate(counted_guest, 6)
    assert len(requests) == 5
    assert all(step["runnable_ns"] > 1.5 * step["running_ns"] for step in requests)
    assert [thread["name"] for thread in threads[:2]] == ["uploader", "build"]
