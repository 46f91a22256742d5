# SPDX-License-Identifier: MIT
"""check, diff, open and the options that choose a part of a trace, on the sample trace."""
import http.client
import json
import os
import re
import socket
import subprocess
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree as xml

import pytest

from harness.host import run
from truth import SAMPLE, report

BUDGET = """# The deadlines of café.
wakeup.p99:server <= 20ms   # measured: 12 ms

slice.max:look up=1s
syscall.count:read >= 1
"""


def check(ringside, *arguments, trace=SAMPLE, status=0):
    return json.loads(ringside("check", trace, "--json", *arguments, status=status).out)


@pytest.mark.parametrize("data", [
    BUDGET.encode(), BUDGET.strip().encode(), BUDGET.replace("\n", "\r\n").encode("utf-8-sig"),
    BUDGET.replace("\n", "\r\n").encode("utf-16"), BUDGET.encode("cp1252"),
    BUDGET.replace(" <= ", "\t<=\t").replace("\n", " \r").encode()], ids=range(6))
def test_a_budget_as_people_save_it(ringside, tmp_path, data):
    (tmp_path / "budget").write_bytes(data)
    assert check(ringside, "--budget", "budget") == check(
        ringside, "--max", "wakeup.p99:server=20ms", "--max", "slice.max:look up=1s",
        "--min", "syscall.count:read=1")


@pytest.mark.parametrize("arguments, words", [
    ("", "needs a rule"), ("--max wakeup.p99", "is not METRIC"), ("--max wakeup=1s", "statistic"),
    ("--max wakup.max=1s", "Did you mean 'wakeup'"), ("--max wakeup.p95=1s", "unknown statistic"),
    ("--max wakeup.max=200", "with a unit"), ("--max wakeup.count=1s", "not a count"),
    ("--max error.max=1", "only be counted"), ("--max rss.max=1ms", "not a size"),
    ("--budget missing", "cannot read missing"), ("--budget empty", "has no rule"),
    ("--budget wrong", "wrong, line 2"), ("--budget good --junit good", "would overwrite"),
])
def test_mistakes_in_rules(ringside, tmp_path, arguments, words):
    for name, text in ("empty", "# Nothing.\n"), ("wrong", "\ncpu.max 1s\n"), ("good", BUDGET):
        (tmp_path / name).write_text(text)
    assert words in ringside("check", SAMPLE, *arguments.split(), status=2).err


@pytest.mark.parametrize("rule, words", [
    ("wakeup.p99:audio=1h", "no wakeup of a thread that matches 'audio'"),
    ("slice.count:frame=0", "no slice that matches 'frame'"), ("leak.total:main=1G", "no alloc"),
    ("timer.max=1h", "Record with: -e +sched,+timer"), ("cpu.max=1ms", "too much")])
def test_a_rule_fails_without_evidence(ringside, tmp_path, rule, words):
    result = check(ringside, "--max", rule, "--max", "cpu.max=1h", "--junit", "junit", status=1)
    assert [each["passed"] for each in result["rules"]] == [False, True] and not result["passed"]
    suite = xml.parse(tmp_path / "junit").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert words in suite[1].find("failure").get("message") == result["rules"][0]["failure"]


def test_absence_can_be_evidence(ringside):
    result = check(ringside, "--max", "blocked.max:client=0", "--max", "marker.count:underrun=0",
                   "--max", "error.count:pread64=0")
    assert [rule["value"] for rule in result["rules"]] == [0, 0, 0]


@pytest.mark.parametrize("size", [0, -100])
def test_a_cut_trace_fails_and_replaces_an_earlier_result(ringside, tmp_path, size):
    check(ringside, "--max", "cpu.max=1h", "--junit", "junit")
    (tmp_path / "t").write_bytes(SAMPLE.read_bytes()[:size])
    assert check(ringside, "--max", "cpu.max=1h", "--junit", "junit", trace="t", status=1)["doubt"]
    assert xml.parse(tmp_path / "junit").find("testsuite")[0].find("failure") is not None


def test_both_commands_list_every_quantity(ringside):
    known = re.search(r"Choose from: (.*)", ringside("check", SAMPLE, "--max", "zzzzzzzz.max=0",
                                                     status=2).err)[1].split(", ")
    for command in "check", "diff":
        assert sorted(re.findall(r"^  ([a-z_]+)  ", ringside(command, "--help").out, re.M)) \
            == sorted(known)


def test_diff_compares_by_the_second_unless_told(ringside):
    ringside("cut", SAMPLE, "--to", "0.38", "-o", "short")
    busy = [sum(row["running_ns"] for row in report(ringside, "threads", trace, "-p", "client"))
            for trace in ("short", SAMPLE)]
    lengths = [report(ringside, trace)["duration_ns"] / 1e9 for trace in ("short", SAMPLE)]
    for options, divisors in ((), lengths), (("--per", "run"), (1, 1)):
        rows = json.loads(ringside("diff", "short", SAMPLE, "--json", "--all", *options).out)
        [row] = [row for row in rows if (row["metric"], row["subject"]) == ("cpu.total", "client")]
        assert [row["old"], row["new"]] == pytest.approx([a / b for a, b in zip(busy, divisors)])


def test_diff_warns_of_unlike_runs(ringside, tmp_path):
    data = SAMPLE.read_bytes().replace(b"6.12.117", b"6.13.001")
    (tmp_path / "other").write_bytes(data.replace(b"syscall_entry", b"syscall_other"))
    done = ringside("diff", SAMPLE, "other")
    assert "other has Linux 6.13.001" in done.err and "other has no syscall_entry" in done.err
    assert "sys_" not in done.out
    (tmp_path / "empty").mkdir()
    assert "has 0 traces" in ringside("diff", "empty", SAMPLE, status=1).err
    assert "no run has a thread" in ringside("diff", SAMPLE, SAMPLE, "-p", "x", status=1).err


def test_names_stand_for_their_threads_and_processes(ringside):
    for names, numbers in ("worker", "169,170"), ("serv*", "167"), ("client, 18", "168 18"):
        for command in ("print", "--json"), *(("report", kind, "--json") for kind in (
                "threads", "wakeup", "syscalls", "block", "stacks", "requests", "irq")):
            assert ringside(*command, SAMPLE, "-p", names).out \
                == ringside(*command, SAMPLE, "-p", numbers).out


def test_times_as_reports_print_them(ringside):
    assert ringside("print", SAMPLE, "--from", "0.390414", "--to", "0.4").out \
        == ringside("print", SAMPLE, "--from", "390414us", "--to", "400ms").out != ""


def test_the_cpus_share_out_the_whole(ringside, opened):
    trace = opened(SAMPLE)
    for cpu in 0, 1:
        rows = report(ringside, "oncpu", SAMPLE, "--cpu", cpu)["threads"]
        assert {row["tid"]: row["total_ns"] for row in rows} == dict(map(tuple, trace.rows(f"""
            select tid, sum(dur) from sched join thread using (utid)
            where cpu = {cpu} and tid != 0 and end_state is not null group by tid""")))
        assert report(ringside, "cpus", SAMPLE, "-c", cpu) \
            == [report(ringside, "cpus", SAMPLE)[cpu]]
        assert report(ringside, "stacks", SAMPLE, "-c", cpu)["tree"]["total"] == trace.value(
            f"select count(*) from perf_sample where cpu = {cpu}")
    for kind, rows_of in ("irq", list), ("syscalls", lambda each: each["calls"]):
        totals = [sum(row["total_ns"] for row in rows_of(report(ringside, kind, SAMPLE, *options)))
                  for options in (("-c", 0), ("-c", 1), ())]
        assert 0 < totals[0] < totals[0] + totals[1] == totals[2]
    assert "no CPU" in ringside("report", "block", SAMPLE, "-c", 0, status=1).err


def test_threads_are_summed_by_name(ringside, opened):
    waits = sorted(opened(SAMPLE).column("""select dur from thread_state join thread using (utid)
        where name = 'worker' and state = 'R' and waker_utid is not null"""))
    [row] = report(ringside, "wakeup", SAMPLE, "--by-name", "-p", "worker")["threads"]
    assert [row[key] for key in ("threads", "processes", "count", "total_ns", "p50_ns", "p99_ns")] \
        == [2, 1, 3, sum(waits), waits[1], waits[2]]
    [row] = report(ringside, "threads", SAMPLE, "--by-name", "-p", "worker")
    single = report(ringside, "threads", SAMPLE, "-p", "worker")
    for key in "running_ns", "runnable_ns", "io_ns", "forced_switches":
        assert row[key] == sum(each[key] for each in single)


def test_a_wide_terminal_gets_whole_names(ringside, tmp_path):
    long = "y" * 120
    (tmp_path / "rule").write_text(f"slice.max:{long}=1s")

    def first_row(**variables):
        return ringside("check", SAMPLE, "--budget", "rule", status=1,
                        env={**os.environ, **variables}).out.splitlines()[1]

    assert long in first_row(COLUMNS="250") and len(first_row(COLUMNS="80")) <= 80
    assert 80 < len(first_row(COLUMNS="")) <= 100


# Just enough of a browser to run the flame graph's script.
BROWSER = """
const [script, given, wanted] = JSON.parse(require('fs').readFileSync(0, 'utf8'));
const element = textContent => ({textContent, set: {}, on: {},
    setAttribute(name, value) { this.set[name] = value; },
    addEventListener(name, handler) { this.on[name] = handler; }});
const groups = given.map(([title, start, weight]) => {
    const parts = {title: element(title), rect: element(), text: element()};
    return {...element(), parts, dataset: {start, weight}, querySelector: name => parts[name]};
});
const named = {note: element(), reset: element(), search: element()};
const document = {...element(), querySelectorAll: () => groups, getElementById: id => named[id]};
const shown = () => groups.filter(g => g.set.display != 'none').map(
    g => [g.parts.text.textContent, g.parts.rect.set.width]);
new Function('document', 'prompt', script)(document, () => wanted);
groups.find(g => g.parts.title.textContent.startsWith(wanted)).on.click();
const zoomed = shown();
named.reset.on.click();
named.search.on.click();
console.log(JSON.stringify([zoomed, shown().length, named.note.textContent]));
"""


def test_a_flame_graph_zooms_and_searches(ringside, tmp_path):
    name = "]]><b>"
    (tmp_path / "t").write_bytes(SAMPLE.read_bytes().replace(b"worker", name.encode()))
    drawing = xml.fromstring(ringside("report", "stacks", "t", "--svg", "-").stdout)
    frames = [[each[0].text, each.get("data-start"), each.get("data-weight")]
              for each in drawing.iterfind("{*}g")]
    zoomed, count, note = json.loads(subprocess.run(
        ["node", "-e", BROWSER], check=True, capture_output=True, text=True,
        input=json.dumps([drawing.find("{*}script").text, frames, name])).stdout)
    tree = report(ringside, "stacks", "t")["tree"]
    [thread] = [child for child in tree["children"] if child["name"] == name]

    def size(node):
        return 1 + sum(map(size, node["children"]))

    assert zoomed[:2] == [["all", 1200], [name, 1200]] and len(zoomed) == 1 + size(thread)
    assert count == size(tree) and note == f"{name}: {100 * thread['total'] / tree['total']:.1f}%"


@pytest.fixture
def serve(program, tmp_path):
    servers = []

    def start(*arguments, **variables):
        servers.append(subprocess.Popen(
            [program, "open", "--port", "0", *map(str, arguments)], cwd=tmp_path, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, env={**os.environ, **variables}))
        address, _, tunnel = (servers[-1].stdout.readline().strip() for _ in range(3))
        assert address.startswith("https://ui.perfetto.dev/#!/?url=http://127.0.0.1:9001/")
        return servers[-1], parse_qs(address.split("?", 1)[1]), tunnel

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def test_open_serves_one_file_once(serve, ringside, opened, tmp_path):
    (tmp_path / "a b&#é.pftrace").write_bytes(SAMPLE.read_bytes())
    server, query, tunnel = serve("a b&#é.pftrace", "--no-browser", "--at", "0.41",
                                  SSH_CONNECTION="10.0.0.1 5 10.0.0.2 22", SUDO_USER="me")
    port = int(re.fullmatch(r"ssh -N -L 9001:127.0.0.1:(\d+) me@10.0.0.2", tunnel)[1])
    assert re.search(rf" 0100007F:{port:04X} 00000000:0000 0A ", run("cat", "/proc/net/tcp"))
    start, end = opened(SAMPLE).rows("select start_ts, end_ts from trace_bounds")[0]
    assert start <= int(query["visStart"][0]) < start + 410_000_000 < int(query["visEnd"][0]) <= end
    path = urlsplit(query["url"][0]).path

    def request(method, target):
        client = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
        client.request(method, target)
        response = client.getresponse()
        assert response.getheader("Access-Control-Allow-Origin") == "https://ui.perfetto.dev"
        return response.status, response.read()

    assert "give --port" in ringside("open", SAMPLE, "--port", port, status=1).err
    # A browser opens connections that it never uses.
    with socket.create_connection(("127.0.0.1", port)):
        for other in "/", path[path.rindex("/"):], path + "x":
            assert request("GET", other) == (404, b"")
        assert request("POST", path) == (405, b"")
        assert request("OPTIONS", path) == request("HEAD", path) == (200, b"")
        assert request("GET", path) == (200, SAMPLE.read_bytes())
    assert server.wait(300) == 0


@pytest.mark.parametrize("arguments, words", [
    (["missing"], "No such file"), (["."], "no plain file"),
    ([SAMPLE, "--at", "9"], "past the end")])
def test_what_cannot_be_opened(ringside, arguments, words):
    assert words in ringside("open", "--port", "0", *arguments, status=1).err
