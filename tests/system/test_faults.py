# SPDX-License-Identifier: MIT
"""Page faults, against getrusage() and the workload's own addresses."""
from collections import Counter

from support import numbers, requests, slices

PAGE = 4096
FILE_ON_DISK = """
    modprobe ext4
    mke2fs -b 4096 /dev/vda 16384 >/dev/null
    mount -t ext4 /dev/vda /mnt
    dd if=/bin/busybox of=/mnt/data bs=64k count=8 conv=fsync 2>/dev/null
    umount /mnt
    mount -t ext4 /dev/vda /mnt
"""


def awaiting_fault_counters(commands):
    """Runs commands that bring a CPU back, and waits for the module's work item, after which that
    CPU's faults are recorded."""
    return f"""
        instance=/sys/kernel/tracing/instances/renewal
        mkdir $instance
        echo workqueue_execute_end >$instance/set_event
        {commands}
        await grep -qF '[ringside]' $instance/trace
        rmdir $instance
    """


def faults_between_readings(trace):
    """Returns the faults of `calls faults` between its two calls of getrusage()."""
    first, last = slices(trace, "name = 'sys_getrusage'")
    return slices(trace, f"name glob '* fault' and tid = {first.tid} "
                  f"and ts between {first.ts} and {last.ts}", "address", "access", "path", "offset")


def test_faults_have_their_kind_access_and_file(guest, load):
    job = guest.run(f"""
        {FILE_ON_DISK}
        ringside record -e block,fault,sys_getrusage -- calls faults /mnt/data
        umount /mnt
    """)
    [file, memory], before, after = numbers(job.out)
    trace = load(job)
    found = faults_between_readings(trace)
    kinds = Counter(fault.name for fault in found)
    assert [kinds["minor fault"], kinds["major fault"]] == [b - a for a, b in zip(before, after)]

    majors = [fault for fault in found if fault.name == "major fault"]
    assert [(fault.address, fault.access, fault.path, fault.offset) for fault in majors] == [
        (file + page * PAGE + 8, "read", "/mnt/data", (page + 4) * PAGE + 8)
        for page in range(0, 60, 3)]
    reads = requests(trace, "vda")
    assert all(any(fault.ts < read.ts and read.ts + read.dur < fault.ts + fault.dur
                   for read in reads) for fault in majors)

    new = [fault for fault in found if 0 <= fault.address - memory < 101 * PAGE]
    assert [(fault.address - memory) // PAGE for fault in new] == list(range(101))
    assert {(fault.name, fault.access, fault.path) for fault in new} == \
        {("minor fault", "write", None)}
    fetched = slices(trace, "name = 'minor fault'", "access", "path")
    assert ("execute", "/lib/libc.so.6") in {fault[-2:] for fault in fetched}


def test_a_file_in_an_overlay_has_the_name_that_its_user_knows(guest, load):
    trace = load(guest.run("""
        modprobe overlay
        mkdir lower other
        cp /bin/timing lower
        mount -t overlay -o lowerdir=lower:other none /mnt
        ringside record -e fault -- /mnt/timing mark here
        umount /mnt
    """))
    paths = {fault.path for fault in slices(trace, "name glob '* fault'", "path")}
    assert {path for path in paths if path and "timing" in path} == {"/mnt/timing"}


def test_faults_are_recorded_on_a_cpu_that_came_back(boot, load):
    job = boot(cpus=4).run(f"""
        ringside record -e fault,sys_getrusage --background
        echo 0 >/sys/devices/system/cpu/cpu1/online
        {awaiting_fault_counters("echo 1 >/sys/devices/system/cpu/cpu1/online")}
        taskset 2 calls faults /bin/busybox
        ringside stop
    """)
    _, before, after = numbers(job.out)
    assert len(faults_between_readings(load(job))) == after[0] - before[0] > 100
