# SPDX-License-Identifier: MIT
"""Probes read nothing but ordinary memory, and leave that as it was.

The device is QEMU's e1000, with no network behind it. A read of one of its registers clears it."""
import re

import pytest

from harness import host
from stacks import compile_special, functions, samples, waits
from support import counts, slices

ARCHITECTURES = "6.12", "6.12-arm64", "6.12-armhf"
# With this much memory, armhf has its page tables and user pages in high memory.
MACHINE = {"devices": ("e1000,romfile=",), "memory_mib": 1280}
FIND_DEVICE = """
    card=$(dirname $(grep -l 0x100e /sys/bus/pci/devices/*/device))
    grep -q '[1-9]' $card/enable || echo 1 >$card/enable
    address=$(head -n 1 $card/resource | cut -d' ' -f1)
"""
RECORD_PATHS = "ringside record -e sys_unlinkat -p command"


@pytest.fixture(scope="module")
def drivers():
    return {}


@pytest.fixture
def install(kernel, drivers, tmp_path_factory):
    """install(guest) gives it the program user_driver, and returns it."""
    if kernel.name not in drivers:
        drivers[kernel.name] = compile_special(
            tmp_path_factory.mktemp("driver"), "user_driver", "-D_GNU_SOURCE", "-pthread",
            "-D_FILE_OFFSET_BITS=64", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls",
            "-funwind-tables", *["-marm"] * (kernel.arch.debian == "armhf"), for_kernel=kernel.name)

    def install_in(guest):
        guest.run(f"cp {guest.share(drivers[kernel.name])} /bin")
        return guest

    return install_in


@pytest.fixture
def board(boot, install):
    return install(boot(cpus=1, counts_instructions=True, **MACHINE))


def paths(trace):
    return [call.path for call in slices(trace, "name = 'sys_unlinkat'", "path")]


def assert_device_is_left_alone(board, load, mapping):
    """`mapping` is the file and offset of the registers."""
    is_arm = board.machine.kernel.arch.debian == "armhf"
    probe = "--probe user:user_driver:count_down" if is_arm else ""
    for unwinding in "dwarf", "fp":
        job = board.run(f"""{FIND_DEVICE}
            {RECORD_PATHS} -e sched --stacks cpu,offcpu -F 1999 --unwind {unwinding} {probe} -- \\
                user_driver drive {mapping}""")
        assert job.out.splitlines() == ["driver lost", "stack kept", "frame-pointer kept",
                                        "stack-pointer kept", "path kept"], unwinding
        trace = load(job)
        assert paths(trace) == [None, "/ends", None]
        # Each of those stacks was taken, as far as ordinary memory goes.
        stacks = [sample.stack for sample in samples(trace)]
        assert any(stack[0] == "stray_stack_pointer" for stack in stacks), unwinding
        assert any("stray_frame_pointer" in stack for stack in stacks), unwinding
        assert any({"sleep_and_spin", "check_all"} <= set(stack) for stack in stacks), unwinding
        assert sum("nanosleep" in wait.name for wait in waits(trace)) == 2
        assert len(slices(trace, "name = 'count_down'")) == is_arm


@pytest.mark.kernels(*ARCHITECTURES)
def test_a_pci_resource_is_not_read(board, load):
    assert_device_is_left_alone(board, load, "$card/resource0 0")


@pytest.mark.only(*ARCHITECTURES, "6.12-riscv64")
def test_dev_mem_and_uio_are_not_read(board, load):
    assert_device_is_left_alone(board, load, "/dev/mem $address")
    board.run("""
        modprobe uio_pci_generic
        echo 8086 100e >/sys/bus/pci/drivers/uio_pci_generic/new_id
    """)
    assert_device_is_left_alone(board, load, "/dev/uio0 0")
    board.run("rmmod uio_pci_generic")


@pytest.mark.only(*ARCHITECTURES)
def test_a_cached_device_and_uncached_ram_are_not_read(board, kernel, load, tmp_path):
    (tmp_path / "Kbuild").write_text("obj-m := odd_mappings.o\n")
    (tmp_path / "odd_mappings.c").symlink_to(host.PROJECT / "tests/special/odd_mappings.c")
    host.run("make", "-s", "-C", kernel.headers, f"M={tmp_path}", *kernel.kbuild_variables)
    board.run(f"insmod {board.share(tmp_path / 'odd_mappings.ko')}")
    assert_device_is_left_alone(board, load, "/dev/odd-mappings $address")
    assert paths(load(board.run(f"""{RECORD_PATHS} -- sh -ec '
        user_driver path /dev/zero 0; user_driver path /dev/odd-mappings 0'
        rmmod odd_mappings"""))) == ["/mapped", None]


@pytest.mark.only("6.12-armhf", "6.12-arm64")
def test_a_device_that_is_mapped_during_a_read(boot, install, load):
    """Only these guests run their CPUs in parallel."""
    job = install(boot(**MACHINE)).run(f"""{FIND_DEVICE}
        {RECORD_PATHS} -b 32M --flight 4M -- user_driver race $card/resource0 0 3000""")
    assert job.out == "race kept\n"
    assert set(paths(load(job))) <= {"/ram", None}


@pytest.mark.kernels(*ARCHITECTURES)
def test_paths_around_the_end_of_a_page(board, load):
    job = board.run(f"{RECORD_PATHS} -- user_driver strings")
    assert paths(load(job)) == job.out.splitlines() != []


@pytest.mark.only("6.12", "latest", "6.12-arm64", "latest-arm64")
def test_huge_zero_and_secret_pages(board, load):
    job = board.run(f"""
        echo 1 >/proc/sys/vm/nr_hugepages
        {RECORD_PATHS} -- user_driver kinds
        echo 0 >/proc/sys/vm/nr_hugepages
    """)
    # An empty path means the descriptor.
    assert paths(load(job)) == ["/huge", "/proc", None]


@pytest.mark.only(*ARCHITECTURES, "latest", "5.10")
def test_a_read_leaves_no_mark(board, load):
    job = board.run(f"{RECORD_PATHS} -- sh -ec 'user_driver untouched; user_driver watched'")
    assert job.out.split() == ["resident", "0", "Referenced:", "0", "kB", "faulted", "0"]
    assert paths(load(job)) == [None, "/idle", None]


def test_a_copy_ends_with_the_threads_stack(board, load):
    naps, records = 50, {}
    for size in "256", "32k":
        job = board.run(f"""
            ringside record -e sched --stacks offcpu --unwind dwarf:{size} -b 8M -p command -- \\
                user_driver thread {naps}
            ringside status --json >status""")
        records[size] = counts(job)[0]["recorded"]
    # The whole 32k would take 16 more records for each nap.
    assert records["32k"] - records["256"] < 4 * naps
    stacks = [functions(wait.stack) for wait in waits(load(job)) if "nanosleep" in wait.name]
    assert len(stacks) == naps and all("nap" in names[:-1] for names in stacks)


@pytest.mark.only("6.12", "6.1", "latest")
def test_no_probe_has_its_copy_checked(guest):
    """On some kernels with HARDENED_USERCOPY, the check of a copy takes a lock."""
    job = guest.run("""
        instance=/sys/kernel/tracing/instances/usercopy
        mkdir $instance
        ringside record -e syscall,sched,marker --stacks cpu,offcpu --min-wait 0s --background
        echo __check_object_size >$instance/set_ftrace_filter
        echo 1 >$instance/options/sym-offset
        echo $$ >$instance/set_ftrace_pid
        echo 1 >$instance/options/function-fork
        echo function >$instance/current_tracer
        echo 1 >$instance/options/func_stack_trace
        sleep 0.05
        echo hello >/dev/ringside-marker
        echo 0 >$instance/tracing_on
        cat $instance/trace >ftrace
        echo 0 >$instance/options/func_stack_trace
        rmdir $instance
        ringside stop
    """)
    # The marker's copy may sleep, and is in no probe. It shows that the module's frames are seen.
    assert set(re.findall(r"=> (\w+)\S* \[ringside\]", job.text("ftrace"))) == {"marker_write"}
