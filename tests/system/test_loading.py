# SPDX-License-Identifier: MIT
"""How `record` loads the module, and what it and `doctor` say when that cannot be done."""
import re
import shutil

import pytest

from boards import OWN_MODULES, SLEEP, assert_recorded_sleep, assert_says, doctor, install, refusal
from harness import build
from harness.guest import Guest, Machine
from harness.host import JOBS, PROJECT, run
from harness.kernels import KERNELS

pytestmark = pytest.mark.only("6.12")


@pytest.fixture
def bare(guest):
    """A guest in which the module is neither loaded nor installed."""
    guest.run(f"rmmod ringside; {OWN_MODULES}")
    yield guest
    guest.run("umount /lib/modules; [ -e /sys/module/ringside ] || insmod /ringside.ko")


def assert_both_say(guest, *words):
    assert_says(refusal(guest), *words)
    assert_says(doctor(guest)["problem"], *words)


def test_record_alone_loads_an_installed_module(bare, load):
    bare.run(install("/ringside.ko"))
    found = doctor(bare)
    assert found["problem"] == []
    assert_says(found["note"], "not loaded")
    assert_says(refusal(bare, "su user -c 'ringside record'"), "no permission to load", "sudo")
    bare.run("""
        ringside record --help; ringside record -d 5 || ringside status || ringside list
        [ ! -e /sys/module/ringside ]
    """)
    assert_recorded_sleep(load(bare.run(f"ringside record -- {SLEEP}")))
    assert_says(doctor(bare)["ok"], "file: /lib/modules/", "module: loaded", "device: ", "events: ")


def test_a_module_that_modprobe_cannot_find(bare):
    assert_both_say(bare, "nor installed", "modules_install")
    bare.run("mkdir -p /lib/modules/5.4.0/extra; cp /ringside.ko /lib/modules/5.4.0/extra")
    assert_both_say(bare, "only for another kernel", "/5.4.0/extra/ringside.ko", "KDIR")
    bare.run("cp /ringside.ko /lib/modules/$(uname -r)/updates")
    assert_both_say(bare, "does not know of", "depmod")


def test_a_module_for_another_kernel(bare, kernel):
    other = KERNELS["latest"]
    bare.run(f"gzip <{bare.share(build.module(other))} >packed\n"
             + install("/tmp/job/packed", "ringside.ko.gz"))
    assert_both_say(bare, f"built for Linux {other.release}, and this is {kernel.release}", "KDIR")


def test_a_damaged_module(bare):
    bare.run("head -c 1000 /ringside.ko >cut\n" + install("/tmp/job/cut"))
    assert_both_say(bare, "damaged", "Rebuild")


def test_doctor_with_a_loaded_module(guest, kernel):
    job = guest.run("ringside doctor")
    assert job.out.endswith("\nNo problem found.\n") and job.err == ""
    assert_says(doctor(guest, "ringside doctor --module /ringside.ko")["ok"], "/ringside.ko was")
    assert_says(doctor(guest, "ringside doctor --module '/no\"such'")["problem"], '/no"such: No')
    assert_says(doctor(guest, "confine no-sys-admin ringside doctor")["problem"], "sudo")
    assert_says(doctor(guest, "confine user ringside doctor")["problem"], "user namespace")
    assert_says(doctor(guest, "confine pid ringside doctor")["problem"], "pid namespace")

    guest.run("mv /dev/ringside /dev/aside")
    assert_says(doctor(guest)["problem"], "cannot open /dev/ringside", "mknod")
    guest.run("mv /dev/aside /dev/ringside")


@pytest.mark.long
def test_a_collector_from_another_source(guest, kernel, tmp_path):
    build.copy_module_source(tmp_path)
    for folder in "collector", "proto":
        (tmp_path / folder).symlink_to(PROJECT / folder)
    header = tmp_path / "module/uapi/control.h"
    header.write_text(re.sub(r"(define RS_LAYOUT_VERSION) .+", r"\1 99", header.read_text()))
    run("make", "-s", JOBS, "-C", tmp_path, "collector", "CFLAGS=-O0",
        *build.cross_variables(kernel))
    assert_says(doctor(guest, f"{guest.share(tmp_path / 'build/ringside')} doctor")["problem"],
                "do not match", "the collector 99", "from one source")


def test_doctor_reads_the_kernels_options(guest, kernel):
    assert_says(doctor(guest)["note"], "options: not checked", "CONFIG_IKCONFIG_PROC")
    config = f"/boot/config-{kernel.release}"
    guest.run(f"cp {guest.share(kernel.headers / '.config')} {config}")
    assert_says(doctor(guest)["ok"], f"{config} has all")
    guest.run(f"sed -i /CONFIG_TRACEPOINTS=/d {config}")
    assert_says(doctor(guest)["problem"], "CONFIG_TRACEPOINTS is off", "CONFIG_FTRACE=y")
    guest.run(f"rm {config}")


def test_an_unsigned_module_where_signatures_are_enforced(kernel):
    with Guest(Machine(kernel, arguments="module.sig_enforce=1")) as guest:
        guest.run(f"{OWN_MODULES}; {install('/ringside.ko')}")
        assert_both_say(guest, "is not signed", "module.sig_enforce", "sign-file")
        guest.run("echo 1 >/proc/sys/kernel/modules_disabled")
        assert_both_say(guest, "modules_disabled", "earlier in the boot")


@pytest.mark.long
def test_an_unsigned_module_under_lockdown(kernel):
    with Guest(Machine(kernel, arguments="lockdown=confidentiality")) as guest:
        guest.run(f"{OWN_MODULES}; {install('/ringside.ko')}")
        assert_says(refusal(guest), "is not signed", "(lockdown)", "sign-file")
        guest.run("mount -t securityfs none /sys/kernel/security")
        assert_says(doctor(guest)["problem"], "is not signed", "lockdown=integrity")


@pytest.mark.long
@pytest.mark.only("6.12-tiny")
def test_a_module_for_another_configuration(bare, kernel, tmp_path):
    module = build.module(kernel).read_bytes()
    assert b" mod_unload " in module
    (tmp_path / "other.ko").write_bytes(module.replace(b" mod_unload ", b" SMP preemp "))
    bare.run(install(bare.share(tmp_path / "other.ko")))
    assert_says(refusal(bare), "another configuration", "version magic", "KDIR")


@pytest.mark.long
@pytest.mark.only("6.12-tiny")
def test_only_a_trusted_signature_loads(kernel, load, tmp_path):
    def signed(name, key, certificate):
        shutil.copy(build.module(kernel), tmp_path / name)
        run(kernel.headers / "scripts/sign-file", "sha256", key, certificate, tmp_path / name)
        return tmp_path / name

    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "36500", "-subj",
        "/CN=ringside", "-keyout", "key.pem", "-outform", "DER", "-out", "cert.der", cwd=tmp_path)
    untrusted = signed("untrusted.ko", tmp_path / "key.pem", tmp_path / "cert.der")
    trusted = signed("trusted.ko", kernel.headers / "certs/signing_key.pem",
                     kernel.headers / "certs/signing_key.x509")
    changed = tmp_path / "changed.ko"
    changed.write_bytes(trusted.read_bytes().replace(b"Whole-system", b"whole-system"))

    with Guest(Machine(kernel, arguments="module.sig_enforce=1")) as guest:
        guest.run(f"{OWN_MODULES}; {install(guest.share(untrusted))}")
        assert_says(refusal(guest), "a key that this kernel does not trust", "sign-file")
        guest.run(install(guest.share(changed)))
        assert_says(refusal(guest), "rejects the signature", "sign-file")
        guest.run(install(guest.share(trusted)))
        assert_says(doctor(guest)["ok"], "it is signed, as module.sig_enforce requires")
        assert_recorded_sleep(load(guest.run(f"ringside record -- {SLEEP}")))
