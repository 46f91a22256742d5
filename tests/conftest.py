# SPDX-License-Identifier: MIT
"""Chooses the kernels for each test, and lends out guests and trace processors."""
import subprocess

import pytest

from harness import build
from harness.built_kernels import EVERY_KERNEL, FULL_KERNELS
from harness.guest import Guest, Machine
from harness.host import Failure
from harness.kernels import DEFAULT_KERNEL
from harness.perfetto import Trace

pytest_plugins = ["resume"]

MAX_IDLE_GUESTS = 4
# The part of the tests that is not run once for each kernel.
HOST_PART = "host"


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="every kernel, and the long runs")
    parser.addoption("--part", "--kernel", action="append", choices=[HOST_PART, *EVERY_KERNEL],
                     help=f"only this kernel's tests; or for '{HOST_PART}', those of no kernel")


def worker_for(name, config):
    """Each worker boots its own guests, so only a kernel with most of the tests is shared out."""
    is_shared = name == DEFAULT_KERNEL.name or len(config.getoption("part") or []) == 1
    return [] if is_shared else [pytest.mark.xdist_group(name)]


def pytest_generate_tests(metafunc):
    if "kernel" not in metafunc.fixturenames:
        return
    only = metafunc.definition.get_closest_marker("only")
    plain = metafunc.definition.get_closest_marker("kernels")
    names = only.args if only else FULL_KERNELS
    if not (metafunc.config.getoption("all") or metafunc.config.getoption("part")):
        names = plain.args if plain else names[:1] if only else [DEFAULT_KERNEL.name]
    metafunc.parametrize("kernel", [
        pytest.param(EVERY_KERNEL[name], id=name, marks=worker_for(name, metafunc.config))
        for name in names])


def pytest_collection_modifyitems(config, items):
    def part_of(item):
        kernel = getattr(item, "callspec", None) and item.callspec.params.get("kernel")
        return kernel.name if kernel else HOST_PART

    def is_wanted(item):
        chosen = config.getoption("part")
        return (config.getoption("all") or not item.get_closest_marker("long")) \
            and (not chosen or part_of(item) in chosen)

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    # A kernel's tests run together, and so share its guests.
    items[:] = sorted(filter(is_wanted, items), key=part_of)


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
        guest.run("load-module /ringside.ko")
        return guest

    yield lend
    for guest, private in lent:
        try:
            if guest.is_sound:
                # `ringside stop` can return just before the collector lets go of the module.
                guest.run("await grep -qx 0 /sys/module/ringside/refcnt; rmmod ringside", 60)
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
def load(opened):
    """load(job) opens a guest's trace."""
    return lambda job, name="trace.pftrace", lossy=False: opened(job.folder / name, lossy)


@pytest.fixture(scope="session")
def program():
    return build.checked_programs("collector") / "ringside"


@pytest.fixture
def ringside(program, tmp_path):
    """ringside(*arguments) reads files on this machine, in tmp_path. It must end with `status`."""
    def run(*arguments, status=0, **settings):
        done = subprocess.run([program, *map(str, arguments)], cwd=tmp_path, capture_output=True,
                              timeout=300, **settings)
        done.out, done.err = done.stdout.decode(errors="replace"), done.stderr.decode()
        assert done.returncode == status and "Sanitizer" not in done.err, done.err
        return done

    return run


@pytest.fixture
def opened(processor, tmp_path):
    """opened(name) opens a trace in place of the last one. Perfetto must find nothing wrong with
    it; or, if `lossy`, nothing but the loss."""
    def open_trace(name, lossy=False):
        processor.load(tmp_path / name)
        problems = {problem.name for problem in processor.problems()}
        assert problems == ({"ftrace_cpu_has_data_loss"} if lossy else set())
        return processor

    return open_trace
