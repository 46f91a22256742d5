# SPDX-License-Identifier: MIT
"""The units, under Debian's systemd as the guest's first process. As in Yocto, /var/log is a link
to a folder in RAM that does not exist at first."""
import pytest

from harness.guest import Job, in_guest
from harness.host import PROJECT
from support import UNNAMED_THREADS, is_whole, renames

CHECK = """#!/bin/sh
exec >/host/result/log 2>&1
trap 'cp /var/lib/ringside/* /host/result || :; echo >/host/result/done' EXIT
set -e
systemctl is-active ringside-boot
systemctl restart ringside-flight
systemctl stop ringside-boot
systemctl start ringside-recover
systemctl start ringside-recover
timing mark ready >/dev/null
systemctl reload ringside-flight
systemctl stop ringside-flight
systemctl show --value -p Result ringside-boot ringside-flight ringside-recover | grep .
ls /var/log/ringside
stat -f -c %T /var/lib/ringside

# Runs the unit on a new /var/log, which has the file $2. Shows where a new file goes.
place() {
    systemctl stop ringside-storage
    mount $1 /var/volatile
    mkdir -p /var/volatile/log/ringside
    [ -z "$2" ] || touch /var/log/ringside/$2
    systemctl start ringside-storage
    touch /var/log/ringside/new
    rm /var/lib/ringside/new 2>/dev/null && echo moved || echo stayed
}
mkdir /var/lib/other
place '--bind /var/lib/other'
place '-t tmpfs none' earlier
place '-t tmpfs none'
mount -o remount,bind,ro /var/lib
place '-t tmpfs none'
"""


@pytest.mark.long
@pytest.mark.only("6.12")
def test_a_crash_a_boot_trace_and_a_flight_recorder(boot, kernel, load):
    guest = boot(private=True, restarts=True, arguments="memmap=4M$0x20000000")
    guest.restart("""
        rmmod ringside
        insmod /ringside.ko blackbox=4M@0x20000000
        echo c >/proc/sysrq-trigger
    """)
    tree = in_guest(kernel.userland("systemd", "systemd", "dash", "mount", "grep", "coreutils"))
    units = [guest.share(unit) for unit in (PROJECT / "scripts/package/systemd").iterdir()]
    result = Job(guest.work / "result")
    result.folder.mkdir()
    guest.run(f"""
        insmod /ringside.ko events=default buffer=32M blackbox=4M@0x20000000
        timing mark initramfs >/dev/null
        modprobe overlay
        mkdir /tmp/upper /tmp/scratch /tmp/root
        mount -t overlay -o lowerdir={tree},upperdir=/tmp/upper,workdir=/tmp/scratch none /tmp/root
        cd /tmp/root
        mkdir -p dev proc sys run host etc/systemd/system/sysinit.target.wants etc/default
        rm -rf var/log
        mkdir -p var/lib var/volatile
        ln -s volatile/log var/log
        mount -t tmpfs none var/volatile
        modprobe ext4
        mke2fs /dev/vda >/dev/null
        mount -t ext4 /dev/vda var/lib
        mount --bind /host host
        cp /bin/ringside /bin/timing usr/bin
        cp /lib/lib*.so* usr/lib
        cp /etc/passwd /etc/group etc
        printf '[Manager]\\nDefaultTimeoutStartSec=infinity\\nDefaultTimeoutStopSec=infinity\\n' \\
            >etc/systemd/system.conf
        echo ID=test >etc/os-release
        echo 0123456789abcdef0123456789abcdef >etc/machine-id
        echo 'RINGSIDE_BOOT="--duration 1h"' >etc/default/ringside
        cat >usr/bin/check <<'END'\n{CHECK}END
        chmod +x usr/bin/check

        cd etc/systemd/system
        for unit in {" ".join(units)}; do sed 's|@BINDIR@|/usr/bin|' $unit >${{unit##*/}}; done
        ln -s ../ringside-boot.service sysinit.target.wants
        printf '[Service]\\nExecStart=/usr/bin/check\\n' >check.service
        printf '#!/bin/sh\\nexec chroot /tmp/root %s --unit=check.service\\n' \\
            /usr/lib/systemd/systemd >/next-init
        chmod +x /next-init
    """)
    guest.is_sound = False  # it takes no more jobs
    guest.wait_until((result.folder / "done").exists, 400, "finish under systemd")

    assert result.text("log").split() == [
        "active", "success", "success", "success", "boot.pftrace", "crash.0001.pftrace",
        "flight.0001.pftrace", "flight.pftrace", "ext2/ext3", "stayed", "stayed", "moved", "stayed"]
    assert "panic" in load(result, "crash.0001.pftrace").column("select name from slice")
    trace = load(result, "boot.pftrace")
    assert is_whole(trace.path) and trace.rows(UNNAMED_THREADS) == []
    assert len(renames(trace, "initramfs")) == 1
    assert trace.value("select name from thread where tid = 1") == "systemd"
    assert len(renames(load(result, "flight.0001.pftrace"), "ready")) == 1
    assert is_whole(result.folder / "flight.pftrace")
