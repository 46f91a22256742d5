# SPDX-License-Identifier: MIT
"""Every thread has its name and its process, however briefly it lives."""
from collections import Counter

import pytest

from support import MS, UNNAMED_THREADS, numbers


@pytest.mark.parametrize("group", ["irq", "sched"])
def test_brief_threads_are_named(guest, load, sized, group):
    count = sized(500, 60)
    job = guest.run(f"ringside record -e {group} -- tasks brief {count}")
    trace = load(job)
    assert trace.rows(UNNAMED_THREADS) == []
    found = trace.rows("""select thread.name, process.name as process, pid from thread
        join process using (upid) where thread.name glob '[pt][0-9]*'""")
    assert Counter(found) == Counter((f"{kind}{serial}", f"p{serial}", pid)
                                     for serial, pid in numbers(job.out) for kind in "ptt")
    assert len(found) == 3 * count
    # Without switches, nothing is known of a thread's state.
    assert bool(trace.value("select count(*) from thread_state")) == (group == "sched")


def test_a_thread_lives_from_its_fork_until_it_is_freed(counted_guest, load):
    """The kernel frees a task after a grace period of RCU, for which the sleep leaves time."""
    job = counted_guest.run("""
        ringside record -- sh -c 'timing mark before; tasks brief 5 >/dev/null; sleep 1
            timing mark after'
    """)
    [before], [after] = numbers(job.out)
    lives = load(job).rows("""select start_ts, min(ts) as first_run, max(ts) as last_run, end_ts
        from thread join sched using (utid) where name glob '[pt][0-9]*' group by utid""")
    assert len(lives) == 15
    for life in lives:
        assert before < life.start_ts < life.first_run <= life.last_run < life.end_ts < after


@pytest.mark.parametrize("group", ["sched", "irq"])
def test_reused_pids_are_separate_threads(guest, load, sized, group):
    pid_max, count = sized((1000, 5000), (400, 300))
    job = guest.run(f"""
        usual=$(cat /proc/sys/kernel/pid_max)
        echo {pid_max} >/proc/sys/kernel/pid_max
        tasks storm {count} go >children &
        storm=$!
        # The kernel reuses only the pids from 300 up.
        await awk '$2 >= 300 {{ found = 1 }} END {{ exit !found }}' children
        ringside record -e {group} --background
        timing mark live
        touch go
        wait $storm
        ringside stop
        echo $usual >/proc/sys/kernel/pid_max
    """, 900)
    trace = load(job)
    [[live]] = numbers(job.out)
    children = numbers(job.text("children"))
    expected = {(f"c{serial}", pid) for serial, pid, time in children if time > live}
    assert count <= len(expected) < len(children)
    assert len({pid for _, pid in expected}) < len(expected) / 2

    assert trace.rows(UNNAMED_THREADS) == []
    found = Counter(trace.rows("""select thread.name, tid from thread join process using (upid)
        where thread.name glob 'c[0-9]*' and process.name in (thread.name, 'tasks')
            and pid = tid"""))
    assert set(found.values()) == {1}
    assert expected <= set(found) <= {(f"c{serial}", pid) for serial, pid, _ in children}
    if group == "sched":
        born = {f"c{serial}": time for serial, _, time in children}
        lives = {life.name: life for life in trace.rows("""
            select name, min(ts) as first, max(ts) as last, end_ts from sched join thread
            using (utid) where name glob 'c[0-9]*' group by utid""")}
        for name, _ in expected:
            assert born[name] < lives[name].first <= lives[name].last
            assert lives[name].end_ts is None or lives[name].last < lives[name].end_ts


@pytest.mark.parametrize("group", ["sched", "irq"])
def test_renames(guest, load, group):
    names = [b"fifteen_bytes__", b" two  spaces ", b"bad\xff\xfeutf8\xc3", b"\x1b[31m'\"\\%s\n"]
    arguments = " ".join("".join(f"\\\\0{byte:o}" for byte in name) for name in names)
    job = guest.run(f"""
        ringside record -e {group} --background
        for name in {arguments}; do
            name=$(printf '%b.' $name)
            tasks rename "${{name%.}}"
        done
        ringside stop
    """)
    trace = load(job)
    found = [trace.value(f"select hex(name) from thread where tid = {tid}")
             for [tid] in numbers(job.out)]
    assert found == [name.hex().upper() for name in names for _ in range(2)]


def test_an_older_thread_can_be_renamed(guest, load):
    job = guest.run("""
        ringside record --background
        printf renamed >/proc/$$/comm
        echo $$
        ringside stop
    """)
    assert load(job).value(f"select name from thread where tid = {int(job.out)}") == "renamed"


def test_command_lines_parents_and_users(guest, load):
    job = guest.run("""
        sleep 1000 &
        older=$!
        await in-state S $older sleep
        ringside record --user user -- sh -c 'echo $$; /bin/sleep 0.01; /bin/true '$(seq -s, 200)
        kill $older
        echo $older $$
    """)
    [shell], [older, runner] = numbers(job.out)
    trace = load(job)
    processes = {row.cmdline: row for row in trace.rows("""
        select child.cmdline, child.pid, child.uid, parent.pid as parent from process child
        left join process parent on parent.upid = child.parent_upid""")}
    assert processes["sleep 1000"][1:] == (older, 0, runner)
    assert processes["/bin/sleep 0.01"][2:] == (1000, shell)
    whole = "/bin/true " + ",".join(map(str, range(1, 201)))
    assert whole[:256] + "..." in processes


def test_exec_from_a_second_thread(counted_guest, load):
    # A thread ends when the kernel frees it, a few ticks after its exit.
    job = counted_guest.run("ringside record -- sh -c 'tasks exec-from-thread; sleep 1'")
    [[pid, tid]] = numbers(job.out)
    trace = load(job)
    threads = trace.rows(f"""select tid, thread.name, thread.end_ts is not null from thread
        join process using (upid) where pid = {pid} order by tid""")
    assert threads == [(pid, "sleep", 1), (tid, "second0", 1)]
    assert trace.value(f"""select max(dur) from thread_state join thread using (utid)
        where tid = {pid} and state = 'S' and ts > (select end_ts from thread where tid = {tid})
        """) > 40 * MS


def test_an_orphan_stays_one_process(counted_guest, load):
    # The pipe stays open until the orphan has exited.
    job = counted_guest.run("ringside record -- sh -c 'tasks orphan | cat'")
    trace = load(job)
    assert trace.column(f"select name from process where pid = {int(job.out)}") == ["sleep"]
    assert trace.value("select extract_arg(arg_set_id, 'debug.cmdline') from slice "
                       "where name = 'exec'") == "sleep 0.01"


def test_a_container_is_recorded_from_outside(guest, load):
    trace = load(guest.run("ringside record -- confine pid tasks brief 3 >/dev/null"))
    assert trace.rows(UNNAMED_THREADS) == []
    assert trace.value("select count(*) from thread where name glob '[pt][0-9]*'") == 9
