# SPDX-License-Identifier: MIT
"""Ringside beside the real LTTng, and on two machines at once."""
import json
import shutil
from datetime import datetime, timezone

import pytest

from harness import peers
from harness.host import run

CPU_TIME = """select tid, sum(dur) from sched join thread using (utid)
    where name in ('switcher', 'stacks') group by tid"""


@pytest.mark.long
@pytest.mark.only("6.12")
def test_lttng_and_ringside_give_the_same_cpu_time(boot, kernel, ringside, opened, tmp_path):
    """The guest counts instructions, so no stall can come between the two tracers' probes."""
    guest = boot(private=True, cpus=1, counts_instructions=True)
    job = guest.run(f"""
        {peers.set_up(kernel, with_lttng=True)}
        load seed
        peer lttng-sessiond -d --kmod-probes={",".join(peers.LTTNG_PROBES)}
        peer lttng create both -o /tmp/job/session
        peer lttng enable-channel -k all --subbuf-size 1M --num-subbuf 16
        peer lttng enable-event -k -c all -a
        peer lttng start
        ringside record -e +syscall -- sh -c '
            stacks shares 200 & calls descriptors; disk deep /dev/vda 4 50; stacks shares 100; wait'
        peer lttng stop
        peer lttng destroy
        tar cf session.tar session
    """, 900)
    run("tar", "-C", tmp_path, "-xf", job.folder / "session.tar")
    count = len(run("babeltrace2", tmp_path / "session").splitlines())
    assert f"Read {count:,} events" in ringside("import", "session", "-o", "theirs").err

    def findings(trace):
        return dict(trace.rows(CPU_TIME)), trace.value("""select count(*) from slice join track
            on track.id = track_id where track.name = 'vda requests'"""), trace.column("""
            select distinct extract_arg(arg_set_id, 'debug.path') from slice
            where name = 'sys_read' and extract_arg(arg_set_id, 'debug.path') glob '/lib/*'""")

    times, requests, libraries = findings(opened(job.folder / "trace.pftrace"))
    assert len(times) == 2 and requests == 50 and libraries
    theirs = findings(opened("theirs"))
    assert theirs[0] == pytest.approx(times, rel=0.01) and theirs[1] == requests
    assert set(theirs[2]) >= set(libraries)


@pytest.mark.long
@pytest.mark.only("6.12")
def test_a_request_is_followed_across_machines(boot, ringside, opened, tmp_path):
    """The guests have no network: the test carries the request and its answer."""
    def step(guest, text, not_before=0):
        """The guests' dates differ a little, so each waits for its own. Returns the date."""
        return int(guest.run(f"""
            await sh -c '[ $(date +%s) -ge {not_before} ]'
            sh -c 'echo -n "{text}"; sleep 0.05; echo -n E' >/dev/ringside-marker
            date +%s
        """).out)

    client, server = boot(), boot(private=True)
    for guest in client, server:
        guest.run("ringside record -o /tmp/trace.pftrace --background")
    sent_at = step(client, "P|0|send|77")
    served_at = step(server, "P|0|serve|77", not_before=sent_at + 2)
    step(client, "L|0|receive|77", not_before=served_at + 4)
    for name, guest in ("client", client), ("server", server):
        job = guest.run("ringside stop; mv /tmp/trace.pftrace .")
        shutil.copy(job.folder / "trace.pftrace", tmp_path / f"{name}.pftrace")
    when = datetime.fromtimestamp(served_at + 2, timezone.utc).isoformat()
    (tmp_path / "server.csv").write_text(
        f"time,name,duration,track,flow\n{when},query,80ms,db,77\n")

    ringside("import", "server.csv", "-o", "log.pftrace")
    ringside("merge", "client.pftrace", "server.pftrace", "log.pftrace", "-o", "all.pftrace")
    assert opened("all.pftrace").rows("""select a.name, b.name from flow join slice a on
        a.id = slice_out join slice b on b.id = slice_in order by a.ts""") == [
        ("send", "serve"), ("serve", "query"), ("query", "receive")]
    [request] = json.loads(ringside("report", "requests", "--json", "all.pftrace").out)
    assert (request["name"], request["flow"], request["threads"]) == ("send", 77, 3)
