# SPDX-License-Identifier: MIT
"""The six investigations of docs/tutorial.md: its very commands, and their diagnoses."""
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


def test_a_server_that_idles(guest):
    locks, wakers, sleeps = investigate(guest, 1)
    worst = locks["futexes"][0]
    assert (worst["thread"], worst["caller"]) == ("worker", "look_up")
    assert worst["total_ns"] > 0.7 * 4 * 10 * 100e6
    assert weight_under(wakers["tree"], "refresh_cache") > 0.7 * 10 * 100e6
    assert weight_under(sleeps["tree"], "usleep") == pytest.approx(10 * 100e6, rel=0.2)


def test_a_herd(guest):
    herd, wakers, single = investigate(guest, 2)

    def wakeups(report):
        return sum(row["count"] for row in report["threads"] if row["name"] == "worker")

    assert wakeups(herd) > 0.9 * 16 * 50 and wakeups(single) < 150
    assert weight_under(wakers["tree"], "pthread_cond_broadcast") > 0.9 * wakers["tree"]["total"]


def test_tiny_memsets(guest):
    [report] = investigate(guest, 3)
    first, *rest = report["calls"]
    assert (first["function"], first["caller"], first["max"]) == ("memset", "clear_pixel", 4)
    assert first["count"] > 20 * sum(row["count"] for row in rest) > 0


def test_small_writes(guest):
    small, large = ([row for row in report["files"] if row["name"] == "sys_write"
                     and row["path"].startswith("pipe:")][0] for report in investigate(guest, 4))
    assert (small["count"], small["bytes"]) == (4096, 65536)
    assert (large["count"], large["bytes"]) == (4, 65536)
    assert small["total_ns"] > 5 * large["total_ns"]


def test_running_out_of_memory(boot):
    [report] = investigate(boot(private=True, memory_mib=256), 5)
    first, second = report["sites"][:2]
    assert (first["call_site"], second["call_site"]) == ("decode_picture", "read_request")
    assert first["outstanding_bytes"] > 80 << 20 and second["outstanding_bytes"] == 0
    victim = report["processes"][0]
    assert victim["name"] == "glutton" and victim["oom_kill_ts"] >= victim["peak_ts"] - 10 ** 9


def test_a_build_that_waits_for_its_cpu(guest):
    requests, threads = investigate(guest, 6)
    assert len(requests) == 5
    assert all(step["runnable_ns"] > 1.5 * step["running_ns"] for step in requests)
    assert [thread["name"] for thread in threads[:2]] == ["uploader", "build"]
