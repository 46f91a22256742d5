# SPDX-License-Identifier: MIT
"""The module on a board that has less memory for the kernel than it seems to have."""
import re

import pytest

from support import MIB, proc_field

# Asks for ever smaller rings, and keeps the first that the module grants.
LARGEST_RINGS = """
    rmmod ringside
    cat /proc/meminfo >before
    for size in 1024 512 256 128 64 32 16 8 4 2 1; do
        insmod /ringside.ko events=default buffer=${size}M 2>/dev/null && break
    done
    echo $size
    cat /proc/meminfo >after
    ringside stop
    cat /proc/vmstat >vmstat
    dmesg | grep 'ringside: ' >log
"""


def largest_rings(guest, preparation=""):
    """Returns the bytes in all rings, and the job. Nothing was killed, and no allocation failed."""
    job = guest.run(preparation + LARGEST_RINGS)
    size = int(job.out)
    assert proc_field(job.text("vmstat"), "oom_kill") == 0
    refused = re.findall(r"a buffer of (\d+)k .* more than the kernel can spare. The limit is now",
                         job.text("log"))
    assert int(refused[-1]) == 2 * size << 10 and "cannot allocate" not in job.text("log")
    return guest.machine.cpus * size * MIB, job


def meminfo(job, field):
    return proc_field(job.text("before"), field) << 10


@pytest.mark.only("6.12-armhf", "6.12-arm64", "latest-arm64")
def test_the_rings_leave_cma_out(boot):
    guest = boot(private=True, cpus=1, memory_mib=512, arguments="cma=352M")
    total, job = largest_rings(guest)
    assert meminfo(job, "CmaTotal") == 352 * MIB
    assert 4 * MIB <= total <= (meminfo(job, "MemAvailable") - meminfo(job, "CmaFree")) / 2

    # The kernel puts page cache into CMA, where evicting it gains the rings nothing.
    total_beside_cache, job = largest_rings(guest, """
        modprobe ext4
        mke2fs /dev/vda 4096 >/dev/null
        mount -t ext4 /dev/vda /mnt
        truncate -s 250M /mnt/holes
        dd if=/mnt/holes of=/dev/null bs=1M
    """)
    assert meminfo(job, "CmaFree") < 200 * MIB and total_beside_cache <= total


@pytest.mark.only("6.12", "latest", "5.10")
def test_the_rings_leave_the_movable_zone_out(boot):
    total, job = largest_rings(boot(private=True, memory_mib=768, arguments="kernelcore=192M"))
    assert meminfo(job, "MemAvailable") > 512 * MIB and 8 * MIB <= total <= 96 * MIB


@pytest.mark.only("6.12-armhf")
def test_the_rings_leave_room_in_vmalloc_space(boot):
    total, job = largest_rings(boot(private=True, memory_mib=2048))
    assert meminfo(job, "HighTotal") > 1024 * MIB
    assert total == 128 * MIB < meminfo(job, "VmallocTotal") * 2 / 3
