# SPDX-License-Identifier: MIT
"""Each way to install, outside the checkout: in a fresh Debian system, whose files then record in
a guest. `record` has to find and load the module that was installed."""
import shutil

import pytest

from boards import SLEEP, assert_recorded_sleep, assert_says
from harness.debian_system import DebianSystem
from harness.host import JOBS, PROJECT, run

pytestmark = [pytest.mark.long, pytest.mark.only("6.1")]

CLONE = "git clone -q file:///srv/ringside.git /root/ringside; cd /root/ringside"
INSTALLED = "find /usr /lib/modules/ /var/lib/dkms -path '*ringside*' ! -type d"


@pytest.fixture
def system(guest, kernel):
    """A Debian system with a repository whose one commit is the working tree."""
    system = DebianSystem(kernel, guest.work / "debian")
    git = "git", f"--git-dir={system.root}/srv/ringside.git"
    run(*git, "init", "-q", "--bare")
    run(*git, "--work-tree=.", "add", ".", cwd=PROJECT)
    run(*git, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c",
        "commit.gpgSign=false", "commit", "-qm", "The working tree", cwd=PROJECT)
    yield system
    shutil.rmtree(system.root)


def run_in_system(guest, script):
    return guest.run(f"""unshare -m sh -ec '
        for folder in dev proc sys tmp; do mount --bind /$folder /host/debian/$folder; done
        chroot /host/debian /usr/bin/env -C /tmp/job PATH=/usr/local/bin:/usr/sbin:/usr/bin \\
            sh -ec "$0"
        ' '{script}'""")


def assert_records(guest, load):
    guest.run("rmmod ringside; cp /bin/timing /tmp")
    job = run_in_system(guest, f"ringside record -- /tmp/{SLEEP}; ringside doctor")
    assert_says(job.out, "was built for this kernel", "has all that ringside uses", "No problem")
    assert_recorded_sleep(load(job))


def test_the_tarball(system, guest, kernel, load):
    system.run(f"""
        {CLONE}; make dist; mv build/ringside-*.tar.gz ..; cd ..; rm -r ringside /srv/*
        tar xf ringside-*.tar.gz; cd ringside-*/
        export KDIR=/lib/modules/{kernel.release}/build
        make {JOBS}
        make modules_install DESTDIR=staged; find staged -name ringside.ko | grep .
        [ -z "$({INSTALLED})" ]
        make install modules_install
        rm -r /root/ringside*
    """)
    assert_records(guest, load)


def test_a_clone_and_dkms(system, guest, kernel, load):
    system.run(f"""
        {CLONE}
        make {JOBS} install install-dkms
        module=$(basename /usr/src/ringside-* | tr - /)
        dkms add $module
        dkms build $module -k {kernel.release}
        dkms install $module -k {kernel.release}
    """)
    assert_says(system.run("dkms status"), "ringside/", kernel.release, ": installed")
    assert_records(guest, load)

    system.run("""
        dkms remove $(basename /usr/src/ringside-* | tr - /) --all
        make -C /root/ringside uninstall uninstall-dkms
    """)
    assert system.run(f"dkms status; {INSTALLED}") == ""


def test_the_debian_packages(system, guest, load):
    system.run(f"""
        {CLONE}
        DEB_BUILD_OPTIONS=terse dpkg-buildpackage --no-sign
        [ -z "$(git status --porcelain)" ]
        cd ..; rm -r ringside
        dpkg -i ringside_*.deb ringside-dkms_*.deb
    """)
    assert_records(guest, load)
    system.run("getent group ringside; ls /usr/lib/udev/rules.d/60-ringside.rules")

    system.run("dpkg --purge ringside ringside-dkms")
    assert system.run(f"dkms status; {INSTALLED}") == ""


def test_the_udev_rule_opens_the_marker_device_alone(system, guest):
    shutil.copy(PROJECT / "scripts/package/60-ringside.rules", system.root / "etc/udev/rules.d")
    system.run("echo ringside:x:900: >>/etc/group")
    job = run_in_system(guest, """
        for device in ringside-marker ringside; do
            udevadm test /sys/class/misc/$device >&2
            stat -c "%a %G" /dev/$device
        done""")
    assert job.out == "220 ringside\n600 root\n"
