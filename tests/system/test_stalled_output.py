# SPDX-License-Identifier: MIT
"""Recording stops on time while the collector is stuck in a write. Each obstacle lasts until the
test has seen that. The guest counts instructions, so that the stall comes before --duration."""
import pytest

from support import AWAIT_IDLE, ENDLESS, MS, counts, end_time, is_whole, numbers, renames

pytestmark = pytest.mark.only("6.12", "5.10", "6.12-armhf")

COUNT = 10_000
AWAIT_STOP = "await status-has '\"recording\": false'"
RELEASE = "touch release; await test -e drained"
RAM_DISK = """
    modprobe ext4
    modprobe brd rd_nr=1 rd_size=16384
    mke2fs /dev/ram0 >/dev/null
    mount -t ext4 /dev/ram0 /mnt
"""
REMOVE_RAM_DISK = "umount /mnt; await rmmod brd"
# The events are more than a pipe or a socket holds.
STALL = f"tasks count n {COUNT}; stall await-write $collector"

# For each output: what starts the collector, what stalls it, and what lets it go on.
OUTPUTS = {
    "pipe": ("stall pipe ringside record -o - >trace.pftrace", "", RELEASE),
    "socket": ("stall socket ringside record -o - >trace.pftrace", "", RELEASE),
    "disk": (f"{RAM_DISK} ringside record -o /mnt/trace.pftrace", "fsfreeze --freeze /mnt",
             f"fsfreeze --unfreeze /mnt; {AWAIT_IDLE}; cp /mnt/trace.pftrace .; {REMOVE_RAM_DISK}"),
}
# For each ending: more options, what brings it about, and the exit status.
ENDINGS = {
    "duration": ("-d 2s --stacks cpu --unwind fp", "", 0),
    "stop": ("", "ringside stop 2>stop & await grep -q \"Waiting for process $collector\" stop", 0),
    "command": ("-- await test -e end", "touch end", 0),
    "TERM": (f"-- sleep {ENDLESS}", "kill $collector; kill $collector", 143),
    "INT": ("", "kill -INT $collector", 0),
    "HUP": ("", "kill -HUP $collector", 0),
}


@pytest.mark.parametrize("output, ending", [
    ("pipe", "duration"), ("pipe", "stop"), ("pipe", "TERM"), ("socket", "command"),
    ("socket", "HUP"), ("disk", "duration"), ("disk", "INT")])
def test_the_probes_detach_and_the_trace_is_written_later(counted_guest, load, output, ending):
    start, stall, release = OUTPUTS[output]
    options, end, status = ENDINGS[ending]
    job = counted_guest.run(f"""
        mkdir debug
        mount -t debugfs none debug
        {start} --probe kernel:vfs_mkdir {options} &
        collector=$!
        await status-has '"recording": true'
        sleep 0.2
        {stall}
        {STALL}
        cat debug/kprobes/list >attached
        {end}
        {AWAIT_STOP}
        # The status changes first, and each kprobe then takes a grace period to go.
        await fails 1 grep -q . debug/kprobes/list
        umount debug
        ringside status >status
        timing mark late
        sleep 2
        {release}
        wait $collector && echo 0 || echo $?
        wait
    """, 60)
    [late], [exit_status] = numbers(job.out)
    assert "vfs_mkdir" in job.text("attached")
    assert job.text("status").startswith("Recording has stopped, and process")
    trace = load(job)
    assert exit_status == status and is_whole(trace.path) and end_time(trace.path) < late
    assert len(renames(trace, "n[0-9]*")) == COUNT
    if ending == "duration":
        assert 2000 * MS <= end_time(trace.path) - trace.value("select trace_start()") < 2020 * MS
        assert " in 2.0" in job.err or " in 2 s" in job.err


@pytest.mark.parametrize("first, second, status", [
    ("TERM", "TERM", 143), ("INT", "HUP", 129), ("HUP", "INT", 130)])
def test_a_second_signal_ends_the_collector(counted_guest, load, first, second, status):
    job = counted_guest.run(f"""
        {OUTPUTS["pipe"][0]} &
        collector=$!
        await status-has '"recording": true'
        {STALL}
        kill -{first} $collector
        sleep 0.1
        kill -{first} $collector
        sleep 1.1
        ringside status >status
        kill -{second} $collector
        wait $collector || echo $?
        {AWAIT_IDLE}
        {RELEASE}
    """, 60)
    assert job.text("status").startswith("Recording has stopped") and int(job.out) == status
    assert load(job).value("select count(*) from thread where name = 'ringside'") > 0


def test_a_stopped_terminal_holds_up_neither_the_rings_nor_the_file(counted_guest, load):
    """The marks come after the line of progress was due, and are more than the ring holds."""
    job = counted_guest.run(f"""
        stall terminal ringside record -b 64k -e task_rename 2>screen &
        await status-has '"recording": true'
        for round in $(seq 20); do tasks count n 200; sleep 0.6; done
        ringside stop
        ringside status --json >status
        stall await-write $!
        {RELEASE}
        wait $!
    """, 60)
    trace = load(job)
    assert is_whole(trace.path) and len(renames(trace, "n[0-9]*")) == 20 * 200
    assert counts(job)[0]["lost"] == 0 and "Recorded" in job.text("screen")


def test_a_message_to_a_stopped_terminal_does_not_keep_the_probes(counted_guest):
    """The second probe is refused while the first is attached."""
    job = counted_guest.run(f"""
        stall terminal ringside record --probe kernel:vfs_mkdir --probe kernel:vfs_mkdir_ \\
            -d 1s 2>screen &
        stall await-write $!
        {AWAIT_STOP}
        {RELEASE}
        wait $! || echo $?
    """, 60)
    assert job.out == "1\n" and "vfs_mkdir_" in job.text("screen")


def test_a_terminal_is_told_what_the_collector_waits_for(counted_guest):
    counted_guest.run(f"""
        pipe terminal sh -c 'exec stall pipe ringside record -o - -d 2s >trace.pftrace' >screen &
        await status-has '"recording": true'
        tasks count n {COUNT}
        await grep -q 'Recording has stopped. Waiting for the output' screen
        touch release
        wait $!
    """, 60)


def test_nothing_is_attached_until_a_fifo_has_a_reader(counted_guest, load):
    job = counted_guest.run("""
        mkfifo fifo
        ringside record -o fifo -d 100ms & first=$!
        pipe terminal ringside record -o fifo -d 100ms >screen & second=$!
        sleep 1
        status-has '"running": false'
        kill $first
        wait $first || echo $?
        cat fifo >trace.pftrace
        wait $second
    """, 60)
    assert job.out == "143\n" and is_whole(load(job).path)


def test_a_signal_that_comes_before_the_command_keeps_it_from_running(counted_guest, load):
    """The collector cannot make its file, and so has not forked yet."""
    job = counted_guest.run(f"""
        {RAM_DISK}
        fsfreeze --freeze /mnt
        ringside record -o /mnt/trace.pftrace -- touch ran &
        await status-has '"recording": true'
        kill $!
        {AWAIT_STOP}
        timing mark late
        sleep 1
        {OUTPUTS["disk"][2]}
        wait $! || echo $?
    """, 60)
    [late], [status] = numbers(job.out)
    assert status == 143 and not (job.folder / "ran").exists()
    assert is_whole(load(job).path) and end_time(job.folder / "trace.pftrace") < late


def test_snapshot_says_what_it_waits_for(counted_guest):
    job = counted_guest.run(f"""
        {RAM_DISK}
        ringside record --flight 256k -o /mnt/trace.pftrace -d 2s --background
        fsfreeze --freeze /mnt
        ringside snapshot 2>log &
        await grep -q 'Waiting for process .* the snapshot' log
        {AWAIT_STOP}
        fsfreeze --unfreeze /mnt
        wait $!
        {AWAIT_IDLE}
        cp /mnt/*.pftrace .
        {REMOVE_RAM_DISK}
    """, 60)
    assert is_whole(job.folder / "trace.0001.pftrace") and is_whole(job.folder / "trace.pftrace")
