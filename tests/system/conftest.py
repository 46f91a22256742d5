# SPDX-License-Identifier: MIT
import pytest

from harness import build
from harness.kernels import DEFAULT_KERNEL


@pytest.fixture
def sized(request, kernel):
    """sized(full, short): a long scenario has its full size under --all, on one kernel."""
    def choose(full, short, on=DEFAULT_KERNEL.name):
        return full if request.config.getoption("all") and kernel.name == on else short

    return choose


@pytest.fixture
def counted_guest(boot):
    """A guest with one CPU, in which a nanosecond is an instruction. The host's load cannot change
    how long anything takes in it, unless that waits for /dev/vda, /host or a module's file."""
    return boot(cpus=1, counts_instructions=True)


@pytest.fixture
def gadget(kernel):
    """gadget(guest) is shell that loads the test driver. A shared guest must then unload it."""
    return lambda guest: f"insmod {guest.share(build.gadget(kernel))}"


@pytest.fixture
def driven(guest, gadget):
    """A guest with the test driver loaded."""
    guest.run(gadget(guest))
    yield guest
    if guest.is_sound:
        guest.run("await grep -qx 0 /sys/module/gadget/refcnt; rmmod gadget")
