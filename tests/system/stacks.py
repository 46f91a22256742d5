# SPDX-License-Identifier: MIT
"""What the tests of stacks share."""
from collections import namedtuple

from harness import host
from harness.built_kernels import EVERY_KERNEL

ARCHITECTURES = "6.12", "6.12-armhf"

Sample = namedtuple("Sample", "ts cpu thread stack files")


def functions(stack):
    """Splits a stack argument into its functions. The innermost comes first."""
    return stack.split(" < ") if stack else []


def samples(trace):
    """Returns each CPU sample, with its functions and their files, the innermost first."""
    sites = {site.id: site for site in trace.rows("""
        select site.id, parent_id, frame.name, mapping.name as file from stack_profile_callsite site
        join stack_profile_frame frame on frame.id = frame_id
        join stack_profile_mapping mapping on mapping.id = frame.mapping""")}

    def chain(site):
        return [] if site is None else [sites[site], *chain(sites[site].parent_id)]

    return [Sample(ts, cpu, thread, [each.name for each in chain(site)],
                   [each.file for each in chain(site)])
            for ts, cpu, thread, site in trace.rows(
                "select ts, cpu, name, callsite_id from perf_sample join thread using (utid)")]


def waits(trace):
    """Returns the slices of all waits, in time order."""
    columns = ", ".join(f"extract_arg(slice.arg_set_id, 'debug.{name}') as {name}"
                        for name in ("stack", "waker", "waker_tid", "waker_stack", "cut"))
    return trace.rows(f"""select ts, dur, slice.name, thread.name as thread, tid, {columns}
        from slice join thread_track on thread_track.id = track_id join thread using (utid)
        where category = 'wait' order by ts""")


def compile_special(folder, name, *flags, for_kernel, output=None):
    """Compiles tests/special/NAME.c into the folder, for that kernel's guests."""
    kernel = EVERY_KERNEL[for_kernel]
    program = folder / (output or name)
    host.run(kernel.compiler, f"--sysroot={kernel.sysroot}", "-O2", "-g", "-Wl,--build-id", "-o",
             program, host.PROJECT / f"tests/special/{name}.c", *flags)
    return program
