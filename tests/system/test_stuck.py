# SPDX-License-Identifier: MIT
"""Recording beside processes, file systems and disks that are stuck.

Each obstacle lasts until the script removes it, so a command that waited for it would never end."""
import pytest

from stacks import samples
from support import AWAIT_IDLE, FIND_COLLECTOR, MIB, is_whole, numbers, slices

# These have FUSE and swap.
DEBIAN_KERNELS = "6.12", "5.10", "6.1", "6.12-rt", "latest", "6.12-arm64", "6.12-armhf"
STACKS = "--stacks cpu --unwind dwarf:512"
# In /tmp/fuse, every number names a copy of `stuck`. Nothing there answers while ./gate exists.
MOUNT_FUSE = """
    modprobe fuse
    mkdir -p /tmp/fuse
    stuck serve /tmp/fuse /bin/stuck $PWD/gate &
    await grep -q /tmp/fuse /proc/mounts
"""
# Prints $holder, a process that gets stuck with its mmap_lock held once ./gate exists.
START_HOLDER = MOUNT_FUSE + """
    stuck hold /tmp/fuse/1 gate queue &
    holder=$!
    echo $holder
    await in-state S $holder holder
"""


def await_samples(function):
    return f"await sh -c 'ringside report stacks --folded trace.pftrace | grep -q {function}'"


def process_of(trace, pid):
    [process] = trace.rows(f"select name, cmdline from process where pid = {pid}")
    return process


def record_in_every_mode(name, options=""):
    """Leaves the files that files_of() lists."""
    return f"""
        ringside record {options} -d 300ms -o {name}-stream
        ringside record {options} -d 300ms --rotate 1M -o {name}-rotated
        ringside record {options} --flight 1M --background -o {name}-flight
        sleep 0.1
        ringside snapshot >&2
        ringside status >&2
        ringside doctor >&2
        ringside stop
        {AWAIT_IDLE}
    """


def files_of(job, name):
    files = sorted(path.name for path in job.folder.glob(f"{name}-*"))
    assert len(files) >= 4
    return files


@pytest.mark.only(*DEBIAN_KERNELS)
def test_a_process_that_waits_with_its_mmap_lock_held(guest, load):
    job = guest.run(f"""
        {START_HOLDER}
        touch gate
        await in-state D $holder
        touch queue
        await sh -c "grep -q '(writer) D' /proc/$holder/task/*/stat"

        {record_in_every_mode("plain")}
        {record_in_every_mode("stacks", STACKS)}
        await grep -qx 0 /sys/module/ringside/refcnt
        rmmod ringside
        insmod /ringside.ko events=default
        ringside record -d 300ms -o early
        in-state D $holder

        # Its mappings are learnt once it lets go.
        ringside record {STACKS} --background
        rm gate
        {await_samples("spin_for_ever")}
        kill $holder
        ringside stop
        await umount /tmp/fuse
        wait
    """, 120)
    [[holder]] = numbers(job.out)
    for name in *files_of(job, "plain"), *files_of(job, "stacks"), "early":
        trace = load(job, name)
        assert process_of(trace, holder).cmdline == "stuck hold /tmp/fuse/1 gate queue", name
        assert sorted(trace.column(f"""select thread.name from thread join process using (upid)
            where pid = {holder}""")) == ["holder", "writer"], name
        stuck = slices(trace, f"name = 'uninterruptible' and pid = {holder}")
        assert sorted(each.thread for each in stuck) == ["holder", "writer"], name
    assert any(sample.thread == "holder" and sample.stack[0] == "spin_for_ever"
               for sample in samples(load(job)))


@pytest.mark.only(*DEBIAN_KERNELS)
def test_user_probes_neither_wait_for_a_stuck_process_nor_block_forks(guest, load):
    """To place or remove a uprobe, the kernel blocks forks and takes each process's lock."""
    job = guest.run(f"""
        {START_HOLDER}
        ringside record --probe user:stuck:_init --background
        touch gate
        await in-state D $holder

        ringside stop
        ringside record --probe user:stuck:_init -d 1ms -o refused 2>refusal || echo $?
        ringside record -d 1ms -o plain
        in-state D $holder

        rm gate
        await in-state R $holder
        await grep -qx 0 /sys/module/ringside/refcnt
        ringside record --probe user:stuck:_init -d 1ms -o later
        kill $holder
        await umount /tmp/fuse
        wait
    """, 120)
    [holder], [status] = numbers(job.out)
    assert status == 1 and f"process {holder} (holder) is stuck" in job.text("refusal")
    assert all(is_whole(job.folder / name) for name in ("trace.pftrace", "plain", "later"))


@pytest.mark.only(*DEBIAN_KERNELS)
def test_programs_on_a_file_system_that_does_not_answer(guest, load):
    """More files are mapped than the collector can have stuck threads."""
    job = guest.run(f"""
        {MOUNT_FUSE}
        stuck map $(seq 2 100 | sed 's|^|/tmp/fuse/|') &
        mapper=$!
        await in-state S $mapper mapper
        cat /tmp/fuse/1 >/dev/null
        /tmp/fuse/1 spin &
        stalled=$!
        await in-state R $stalled 1
        await sh -c "[ \\$(cut -d ' ' -f 14 /proc/$stalled/stat) -gt 50 ]"
        stuck spin &
        sound=$!
        renice -n 19 -p $stalled $sound
        touch gate

        {record_in_every_mode("stacks", STACKS)}
        # The collector's helpers are stuck, and hold nothing of ours.
        await grep -qx 0 /sys/module/ringside/refcnt

        ringside record {STACKS} &
        {await_samples("^1.*1+0x")}
        {await_samples("^stuck.*spin_for_ever")}
        rm gate
        {await_samples("^1.*spin_for_ever")}
        kill $mapper $stalled $sound
        ringside stop
        await umount /tmp/fuse
        wait
    """, 120)
    assert "/tmp/fuse/1 does not answer" in job.err
    for name in files_of(job, "stacks"):
        load(job, name)
    found = samples(load(job))
    assert {(sample.thread, sample.stack[0].partition("+")[0]) for sample in found
            if sample.files[0] in ("/tmp/fuse/1", "/bin/stuck") and sample.thread != "server"} \
        == {("1", "1"), ("1", "spin_for_ever"), ("stuck", "spin_for_ever")}


@pytest.mark.only(*DEBIAN_KERNELS)
def test_a_command_line_in_swap_is_left_there(guest, load):
    job = guest.run("""
        mkswap /dev/vda >&2
        swapon /dev/vda
        stuck swapped &
        echo $!
        await in-state S $!
        await test -e swapped
        grep VmSwap /proc/$!/status >before
        ringside record --stacks cpu -d 100ms
        grep VmSwap /proc/$!/status >after
        kill $!
        swapoff /dev/vda
    """, 60)
    assert job.text("before") == job.text("after")
    assert process_of(load(job), int(job.out)) == ("stuck", "stuck [unknown]")


def test_a_mapped_device_is_not_opened(guest, load):
    """Opening a device can reset it."""
    trace = load(guest.run("""
        # Clang's LTO adds a suffix to the name.
        ringside record --stacks cpu --unwind fp --probe 'kernel:blkdev_open*' --background
        stuck map /dev/vda &
        await in-state S $! mapper
        await-flush
        kill $!
        ringside stop
    """))
    assert [call.thread for call in slices(trace, "name glob 'blkdev_open*'")] == ["mapper"]


def test_a_contended_mmap_lock_hides_nothing(guest, load):
    job = guest.run(f"""
        stuck contend 6 &
        echo $!
        await in-state . $! contender
        for run in 1 2 3; do ringside record -e sched_switch -d 1ms -o $run; done
        ringside record -e sched_switch {STACKS} --background
        {await_samples("map_and_unmap")}
        ringside stop
        kill $!
    """, 120)
    for name in "1", "2", "3", "trace.pftrace":
        assert process_of(load(job, name), int(job.out)).cmdline == "stuck contend 6"


# This follows every mapping, and takes no stack. A collector that is writing a file reads a
# program's symbols at the first sample in it, and so grows whenever that happens to come.
MAPPINGS_ALONE = "-e sched_switch,oom:mark_victim --stacks event --unwind dwarf:512"


@pytest.mark.only("6.12", "5.10")
@pytest.mark.parametrize("mode, first, last", [
    (f"-e sched_switch {STACKS} --flight 256k", 3000, 6000),
    pytest.param(f"{MAPPINGS_ALONE} -o /dev/null", 3000, 6000, marks=pytest.mark.long),
    # The heap grows in steps until a few files have been written.
    pytest.param(f"{MAPPINGS_ALONE} --rotate 256k --keep 2", 9000, 21000, marks=pytest.mark.long),
], ids=["flight", "stream", "rotate"])
def test_a_storm_of_executable_memfds_is_bounded(counted_guest, mode, first, last):
    job = counted_guest.run(f"""
        ringside record {mode} --background
        {FIND_COLLECTOR}
        helper=$(grep -l "^PPid:.$collector$" /proc/[0-9]*/status | cut -d / -f 3)
        measure() {{
            for pid in $collector $helper; do
                awk '/^Anonymous/ {{ printf "%d ", $2 }}' /proc/$pid/smaps_rollup
                ls /proc/$pid/fd | wc -l
            done | xargs
        }}
        shared() {{ awk '/^Shmem:/ {{ print $2 }}' /proc/meminfo; }}

        stuck memfds 100000 4 &
        for count in {first} {last}; do
            until [ $(awk '/^voluntary/ {{ print $2 }}' /proc/$!/status) -gt $count ]; do
                sleep 0.5
            done
            measure
        done
        kill $!

        before=$(shared)
        stuck memfds 30 2048
        echo $(($(shared) - before)) >kept
        await sh -c "! ls -l /proc/$helper/fd | grep -q memfd:code"
        ringside stop
    """)
    early, late = numbers(job.out)
    grown_kib = late[0] + late[2] - early[0] - early[2]
    assert grown_kib < (last - first) / 30
    assert late[1] < 20 and late[3] < 270
    assert MIB < int(job.text("kept")) << 10 < 18 * MIB
