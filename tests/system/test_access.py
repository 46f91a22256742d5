# SPDX-License-Identifier: MIT
"""The module's own checks of requests, mappings and privileges."""
import errno

import pytest


def results(guest, command):
    lines = guest.run(command).out.splitlines()
    return {what: errno.errorcode.get(int(error), "ok")
            for what, error in (line.rsplit(": ", 1) for line in lines)}


def test_only_the_tails_can_be_written(guest):
    assert results(guest, "misuse mappings") == {
        "map before start": "ENXIO", "start": "ok", "map by another file": "ENXIO",
        "write the heads": "EPERM", "write a ring": "EPERM", "execute a ring": "EPERM",
        "wrong size": "EINVAL", "private": "EINVAL", "no such CPU": "EINVAL",
        "write the tails": "ok", "read a ring": "ok", "make it writable": "EACCES",
        "find it in a child": "ENOMEM", "stop after garbage tails": "ok"}


def test_bad_requests_are_refused(guest):
    assert results(guest, "misuse requests") == {
        "another layout": "EPROTO", "no attributes": "EINVAL", "short attribute": "EINVAL",
        "unknown attribute": "EINVAL", "wrong token": "EBADF", "unknown event": "ENOTSUP",
        "odd ring size": "EINVAL", "huge ring": "E2BIG", "stop while idle": "ESRCH",
        "start": "ok", "start again": "EBUSY", "report with a wrong token": "EBADF",
        "stacks with a wrong token": "EBADF", "stacks at no frequency": "EINVAL",
        "huge stacks": "EINVAL", "stacks": "ok", "stacks again": "EBUSY",
        "probe a closed file": "EBADF", "probe a socket": "EINVAL"}


def test_every_command_needs_cap_sys_admin(guest):
    """The device's mode is no protection, and CAP_NET_ADMIN is no substitute."""
    guest.run("chmod 666 /dev/ringside")
    for confinement in "no-sys-admin", "user":
        found = results(guest, f"confine {confinement} misuse everything")
        assert len(found) == 11 and set(found.values()) == {"EPERM"}


@pytest.mark.only("6.12", "latest", "5.10")
def test_lockdown_is_honoured(boot):
    job = boot(private=True).run("""
        mount -t securityfs none /sys/kernel/security
        echo integrity >/sys/kernel/security/lockdown
        ringside record -d 1ms 2>/dev/null
        echo confidentiality >/sys/kernel/security/lockdown
        ringside record -d 1ms || echo $?
        cat /dev/ringside 2>/dev/null || echo $?
    """)
    assert job.out == "1\n1\n" and "locked down" in job.err
