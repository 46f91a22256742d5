# SPDX-License-Identifier: MIT
"""Chooses the kernels for each test, and lends out guests and trace processors."""
import pytest

from harness.built_kernels import EVERY_KERNEL, FULL_KERNELS
from harness.guest import Guest, Machine
from harness.host import Failure
from harness.kernels import DEFAULT_KERNEL
from harness.perfetto import Trace

MAX_IDLE_GUESTS = 2


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="every kernel, and the long runs")
    parser.addoption("--kernel", action="append", choices=EVERY_KERNEL, help="this kernel alone")


def pytest_generate_tests(metafunc):
    if "kernel" not in metafunc.fixturenames:
        return
    only = metafunc.definition.get_closest_marker("only")
    plain = metafunc.definition.get_closest_marker("kernels")
    names = only.args if only else FULL_KERNELS
    if not (metafunc.config.getoption("all") or metafunc.config.getoption("kernel")):
        names = plain.args if plain else names[:1] if only else [DEFAULT_KERNEL.name]
    metafunc.parametrize("kernel", [
        pytest.param(EVERY_KERNEL[name], id=name) for name in names])


def pytest_collection_modifyitems(config, items):
    def kernel_name(item):
        kernel = getattr(item, "callspec", None) and item.callspec.params.get("kernel")
        return kernel.name if kernel else ""

    def is_wanted(item):
        chosen = config.getoption("kernel")
        return (config.getoption("all") or not item.get_closest_marker("long")) \
            and (not chosen or kernel_name(item) in chosen)

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    # A kernel's tests run together, and so share its guests.
    items[:] = sorted(filter(is_wanted, items), key=kernel_name)


@pytest.fixture(scope="session")
def idle_guests():
    guests = {}
    yield guests
    for guest in guests.values():
        guest.close()


@pytest.fixture
def boot(kernel, idle_guests):
    """boot(**machine) gives a guest with the module loaded. Unless it is `private`, a later test
    gets it too, provided that this one leaves it clean."""
    lent = []

    def lend(private=False, **settings):
        machine = Machine(kernel, **settings)
        guest = not private and idle_guests.pop(machine, None) or Guest(machine)
        lent.append((guest, private))
        guest.run("insmod /ringside.ko")
        return guest

    yield lend
    for guest, private in lent:
        try:
            if guest.is_sound:
                guest.run("rmmod ringside", 60)
        except Failure:
            guest.close()
            raise
        if private or not guest.is_sound:
            guest.close()
            continue
        idle_guests[guest.machine] = guest
        if len(idle_guests) > MAX_IDLE_GUESTS:
            idle_guests.pop(next(iter(idle_guests))).close()


@pytest.fixture
def guest(boot):
    return boot()


@pytest.fixture(scope="session")
def processor(tmp_path_factory):
    empty = tmp_path_factory.mktemp("traces") / "empty.pftrace"
    empty.touch()
    with Trace(empty) as trace:
        yield trace


@pytest.fixture
def load(processor):
    """load(job) opens its trace, in place of the last one. Perfetto must find nothing wrong with
    it; or, if `lossy`, nothing but the loss."""
    def open_trace(job, name="trace.pftrace", lossy=False):
        processor.load(job.folder / name)
        problems = {problem.name for problem in processor.problems()}
        assert problems == ({"ftrace_cpu_has_data_loss"} if lossy else set())
        return processor

    return open_trace
