# SPDX-License-Identifier: MIT
"""Vendors' kernels, small memories, and collectors that were built elsewhere."""
import json

import pytest

from boards import SLEEP, altered_headers, assert_recorded_sleep, assert_says, doctor, refusal
from harness import build, kernel_table
from harness.built_kernels import EVERY_KERNEL
from harness.host import run
from harness.kernels import KERNELS
from support import MIB, counts, proc_field, renames


def unavailable(guest):
    return {event["name"]: event for event in json.loads(guest.run("ringside list --json").out)
            if not event["available"]}


@pytest.mark.long
@pytest.mark.only("6.12")
def test_a_changed_prototype_switches_off_that_event_alone(guest, kernel, load, tmp_path):
    tree = altered_headers(kernel, tmp_path / "headers", {"include/trace/events/sched.h": (
        "TP_PROTO(struct task_struct *p, int dest_cpu),\n\n\tTP_ARGS(p, dest_cpu),",
        "TP_PROTO(int dest_cpu, struct task_struct *p),\n\n\tTP_ARGS(dest_cpu, p),")})
    build.make_module(kernel, tmp_path / "module", f"KDIR={tree}")
    before = unavailable(guest)
    guest.run(f"rmmod ringside; insmod {guest.share(tmp_path / 'module/ringside.ko')}")

    after = unavailable(guest)
    assert "prototype" in after.pop("sched_migrate_task")["reason"] and after == before
    assert_says(doctor(guest)["note"], "sched_migrate_task is unavailable", "module/compat")
    assert_says(refusal(guest, "ringside record -e sched_migrate_task"), "prototype")

    job = guest.run(f"ringside record -- taskset 1 taskset 2 {SLEEP}")
    assert "not recording 'sched_migrate_task'" in job.err
    trace = load(job)
    assert_recorded_sleep(trace)
    assert trace.value("select count(*) from ftrace_event where name = 'sched_migrate_task'") == 0


@pytest.mark.long
@pytest.mark.only("6.12-tiny")
def test_a_kernel_without_a_block_layer(guest, load):
    events = json.loads(guest.run("ringside list --json").out)
    assert {event["reason"] for event in events if event["group"] == "block"} == \
        {"this kernel has no tracepoint for it"}
    found = doctor(guest)
    assert found["problem"] == []
    assert_says(found["note"], "CONFIG_BLOCK is off", "the group block is unavailable")
    assert_says(refusal(guest, "ringside record -e block"), "cannot record 'block'")

    job = guest.run(f"ringside record -- {SLEEP}")
    assert "not recording 'block'" in job.err
    assert_recorded_sleep(load(job))


def assert_records_each_cpu(guest, load, collector, online):
    job = guest.run(f"""
        cp {guest.share(collector)} /tmp/collector
        taskset 1 /tmp/collector record --background
        for cpu in {' '.join(map(str, online))}; do taskset $((1 << cpu)) timing mark on$cpu; done
        /tmp/collector stop
        /tmp/collector status --json >status
    """)
    trace = load(job)
    assert [(mark.name, mark.cpu) for mark in renames(trace, "on[0-9]")] == \
        [(f"on{cpu}", cpu) for cpu in online]
    assert trace.column("select distinct cpu from sched order by cpu") == online
    assert [cpu for cpu, count in counts(job).items() if count["recorded"]] == online


def is_static(program):
    return "INTERP" not in run("readelf", "--program-headers", program)


@pytest.mark.long
@pytest.mark.only("6.12")
def test_a_static_musl_collector_with_a_cpu_offline(boot, load):
    collector = build.musl_collector()
    assert is_static(collector) and b"GLIBC" not in collector.read_bytes()
    guest = boot(private=True, cpus=4)
    guest.run("echo 0 >/sys/devices/system/cpu/cpu1/online")
    assert_records_each_cpu(guest, load, collector, [0, 2, 3])


@pytest.mark.long
@pytest.mark.only("6.12-arm64")
def test_a_32_bit_collector_on_a_64_bit_kernel(boot, load):
    collector = build.static_collector(KERNELS["6.12-armhf"])
    assert "ELF32" in run("readelf", "--file-header", collector)
    guest = boot(private=True, cpus=4)
    guest.run("echo 0 >/sys/devices/system/cpu/cpu2/online")
    assert_records_each_cpu(guest, load, collector, [0, 1, 3])


@pytest.mark.long
@pytest.mark.only("6.12-armhf")
def test_a_static_glibc_collector_needs_no_library(boot, kernel, load):
    guest = boot(private=True)
    job = guest.run(f"""
        mkdir aside
        mv /lib/*.so* aside
        {guest.share(build.static_collector(kernel))} record --compress --user user -- \\
            sh -c 'id -un; aside/ld-linux* --library-path aside /bin/{SLEEP}'
    """)
    assert job.out == "user\n"
    assert_recorded_sleep(load(job))


@pytest.mark.long
@pytest.mark.only("6.12-armhf")
def test_armv7_with_64_mib(boot, load):
    """A tmpfs may fill only half of the memory, which is too little for the guest's own files."""
    job = boot(private=True, memory_mib=64, arguments="rootfstype=ramfs").run(f"""
        cp /proc/meminfo .
        ringside record -- {SLEEP}
    """)
    assert proc_field(job.text("meminfo"), "MemTotal") << 10 < 64 * MIB
    assert_recorded_sleep(load(job))


@pytest.mark.only("6.12", "6.12-arm64", "6.12-armhf", "6.12-riscv64")
def test_all_that_a_board_needs_fits_in_two_mebibytes(kernel, tmp_path):
    collector = build.programs(kernel)[0]
    run(f"{kernel.cross_prefix}strip", "-o", tmp_path / "ringside", collector)
    libraries = {library.name: library for library in build.libraries_of(kernel, collector)}
    # libdw is optional, and so is all that only it loads. The collector itself uses zlib.
    libdw = libraries["libdw.so.1"]
    optional = {libdw, *build.libraries_of(kernel, libdw)} - {libraries["libz.so.1"]}
    needed = set(libraries.values()) - optional
    assert libraries["libnl-3.so.200"] in needed

    def size(*files):
        return sum(file.stat().st_size for file in files)

    sizes = {"collector": size(tmp_path / "ringside"), "libraries": size(*needed),
             "module": size(build.module(kernel))}
    print({name: size >> 10 for name, size in {**sizes, "libdw": size(*optional)}.items()})
    assert sum(sizes.values()) <= 2 * MIB


@pytest.mark.only("6.12", "6.12-arm64", "6.12-armhf", "6.12-riscv64")
def test_without_the_optional_libraries(guest, kernel, load):
    collector = build.minimal_collector(kernel)
    libraries = {library.name for library in build.libraries_of(kernel, collector)}
    assert "libnl-3.so.200" in libraries and "libz.so.1" not in libraries

    program = guest.share(collector)
    job = guest.run(f"{program} record --compress || echo $?; ls; {program} record -- {SLEEP}")
    assert job.out == "2\n"
    assert_says(job.err, "--compress needs zlib", "WITH_ZLIB=yes")
    assert_says(doctor(guest, f"{program} doctor")["note"], "without zlib")
    assert_recorded_sleep(load(job))


@pytest.mark.only("6.12", "6.12-armhf")
def test_a_board_that_lacks_libdw(guest, load):
    job = guest.run(f"""
        mv /lib/libdw.so.1 .
        trap 'mv libdw.so.1 /lib' EXIT
        fails 2 ringside record --stacks cpu --unwind dwarf -d 1ms
        fails 2 ringside symbolize trace.pftrace -o named.pftrace
        ringside record --stacks cpu -- {SLEEP}
    """)
    assert_says(job.err, "--unwind dwarf needs libdw.so.1", "symbolize needs libdw.so.1",
                "stacks will follow frame pointers")
    assert_recorded_sleep(load(job))


@pytest.mark.long
@pytest.mark.only(*EVERY_KERNEL)
def test_the_table_in_the_docs_is_what_the_kernel_says(guest, kernel):
    assert kernel_table.read().get(kernel.name) == kernel_table.ask(guest), \
        "Run scripts/kernel-table."
