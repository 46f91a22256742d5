# SPDX-License-Identifier: MIT
"""What a reset leaves on ext4. The disk is the workload cached_disk, which keeps only what has been
flushed. The guest counts instructions, so that the disk's speed does not depend on the host."""
import pytest

from harness.host import run
from support import (AWAIT_IDLE, FIND_COLLECTOR, MS, UNNAMED_THREADS, counts, is_whole, numbers,
                     renames)

pytestmark = pytest.mark.only("6.12", "5.10", "6.12-armhf")

RESET = "touch reset; await test -e after-reset"
STALL = "touch stall"
# One call of this fills more than a file of 256 KiB.
FILL = "tasks count n 8000; sleep 0.6"
ROTATE = "ringside record -e task_rename --rotate 256k -o /mnt/out/t.pftrace --background"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    path = tmp_path_factory.mktemp("disk") / "ext4"
    run("/sbin/mkfs.ext4", "-q", "-E", "lazy_itable_init=0,lazy_journal_init=0", path, "16M")
    return path


@pytest.fixture
def on_disk(counted_guest, image):
    """on_disk(script) runs it with the disk on /mnt, where nothing is committed unasked. If it has
    reset the disk, each file that this left in /mnt/out is copied to kept.NAME."""
    return lambda script: counted_guest.run(f"""
        modprobe -a crc32c_generic ext4 loop || true
        modprobe nbd nbds_max=1
        cp {counted_guest.share(image)} image
        cached_disk image &
        await test -e /sys/block/nbd0/pid
        mount -t ext4 -o commit=3600 /dev/nbd0 /mnt
        mkdir /mnt/out
        sync
        {script}
        {AWAIT_IDLE}
        await umount /mnt
        kill $(cat /sys/block/nbd0/pid)
        wait
        await rmmod nbd
        if [ -e after-reset ]; then
            mount -t ext4 -o loop after-reset /mnt
            for name in $(ls /mnt/out); do cp /mnt/out/$name kept.$name; done
            umount -d /mnt
        fi
        rm -f image after-reset
    """, 120)


def kept(job):
    return sorted(path.name.removeprefix("kept.") for path in job.folder.glob("kept.*"))


def test_every_finished_file_outlasts_a_reset(on_disk, load):
    """Each reset comes before another file's sync could commit the journal."""
    for name, script in {
        "t.pftrace": "ringside record -o /mnt/out/t.pftrace -d 10ms",
        "redirected": "ringside record -o - -d 10ms >/mnt/out/redirected",
        "t.0001.pftrace": f"{ROTATE}; ringside stop",
        "f.0001.pftrace": "ringside record --flight 256k -o /mnt/out/f.pftrace --background; "
                          "ringside snapshot",
    }.items():
        job = on_disk(f"{script}; {RESET}; ringside stop || true")
        assert kept(job) == [name] and is_whole(load(job, f"kept.{name}").path)


def test_rotated_files_are_synced_while_recording_goes_on(on_disk):
    job = on_disk(f"""
        {ROTATE}
        until [ -e /mnt/out/t.0003.pftrace ]; do {FILL}; done
        {RESET}
        ringside stop
        cp /mnt/out/* .
    """)
    finished = sorted(job.folder.glob("t.*.pftrace"))[:-1]
    assert len(finished) >= 2
    for path in finished:
        assert (job.folder / f"kept.{path.name}").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("options", ["", "--compress", "--rotate 256k"])
def test_a_reset_loses_no_more_than_sync_allows(on_disk, load, ringside, options):
    """The time is less than that between the usual flushes."""
    job = on_disk(f"""
        ringside record --sync 200ms {options} -o /mnt/out/t.pftrace --background
        for serial in $(seq 45); do tasks count n 200; timing mark m$serial; sleep 0.02; done
        timing mark reset
        {RESET}
        ringside stop
    """)
    *marks, [reset] = numbers(job.out)
    due = [f"m{serial + 1}" for serial, [time] in enumerate(marks) if time < reset - 200 * MS]
    found, printed = [], ""
    for path in sorted(job.folder.glob("kept.*")):
        if path.stat().st_size:
            trace = load(job, path.name)
            assert trace.rows(UNNAMED_THREADS) == []
            found += [mark.name for mark in renames(trace, "m[0-9]*")]
            printed += ringside("print", "-e", "task_rename", path).out
    assert len(due) > 30 and found[:len(due)] == due and due[-1] in printed
    assert (len(kept(job)) > 1) == ("--rotate" in options) and "too slow" not in job.err


def test_a_stalled_flush_costs_no_event_and_no_last_whole_file(on_disk, load):
    """The events during the stall are many times what the ring holds."""
    job = on_disk(f"""
        {ROTATE} --keep 2 --sync 1s -b 1M
        {FILL}
        {STALL}
        await test -e stalled
        ls /mnt/out >before
        for round in $(seq 12); do {FILL}; done
        ls /mnt/out >during
        rm stall
        sleep 1
        ls /mnt/out >after
        ringside stop
        ringside status --json >status
    """)
    before, during, after = (job.text(name).split() for name in ("before", "during", "after"))
    assert len(before) == 2 and during[:2] == before and len(during) > 12 and after == during[-2:]
    assert counts(job)[0]["lost"] == 0 and counts(job)[0]["recorded"] > 13 * 8000
    assert "The disk was too slow for --sync" in job.err


def test_stop_waits_for_the_last_sync(on_disk):
    job = on_disk(f"""
        ringside record -o /mnt/out/t.pftrace --background
        {FIND_COLLECTOR}
        {STALL}
        ringside stop 2>log & stop=$!
        await grep -q "Waiting for process $collector" log
        rm stall
        wait $stop
    """)
    assert "Recorded" in job.text("log")


@pytest.mark.parametrize("options, end, words", [
    ("--sync 100ms", "", "cannot sync /mnt/out/t.pftrace"),
    ("--rotate 256k --keep 2", FILL, "cannot sync /mnt/out/t.0001.pftrace"),
    ("", "ringside stop || true", "cannot write /mnt/out/t.pftrace")])
def test_a_failed_sync_is_an_error(on_disk, options, end, words):
    job = on_disk(f"""
        ringside record -e task_rename {options} -o /mnt/out/t.pftrace 2>log & collector=$!
        await status-has '"recording": true'
        sleep 0.3
        touch fail
        {end}
        wait $collector || echo $?
        rm fail
    """)
    assert job.out == "1\n" and words in job.text("log")


def test_a_pipe_is_flushed_but_cannot_be_synced(counted_guest):
    job = counted_guest.run("""
        ringside record --sync 100ms -o - | cat >trace.pftrace &
        await test -s trace.pftrace
        timing mark in-time
        sleep 0.1
        grep -q in-time trace.pftrace
        ringside stop
        wait
    """)
    assert "standard output is no file" in job.err and is_whole(job.folder / "trace.pftrace")
