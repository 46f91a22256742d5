/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes every supported kernel look like the newest. Vendors backport, so no
 * version is compared: detected.h has what the compiler found (see Makefile).
 */
#ifndef RS_COMPAT_H
#define RS_COMPAT_H

#include "detected.h"
#include "tracepoints.h"

/*
 * Whether a probe has just the prototype that this kernel calls it with.
 *
 * For each tracepoint NAME in the headers, detected.h defines
 * RS_TRACEPOINT_NAME as "0, check_trace_callback_type_NAME". That shifts the
 * kernel's own checker into the place of rs_no_tracepoint, which nothing fits.
 */
void rs_no_tracepoint(void);
#define __RS_SECOND(first, second, ...) second
#define RS_SECOND(...) __RS_SECOND(__VA_ARGS__)
#define RS_PROBE_FITS(name, probe)                                                                 \
	__builtin_types_compatible_p(typeof(RS_SECOND(RS_TRACEPOINT_##name, rs_no_tracepoint, 0)), \
				     void(typeof(&(probe))))

#ifndef RS_HAVE_VM_FLAGS_SET
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#define vm_flags_clear(vma, flags) ((vma)->vm_flags &= ~(flags))
#endif

#ifdef RS_HAVE_TASK_STATE_RENAMED
#define rs_task_state(task) READ_ONCE((task)->__state)
#else
#define rs_task_state(task) READ_ONCE((task)->state)
#endif

#ifndef RS_HAVE_TASK_STATE_INDEX
/* Only called for the task that is leaving the CPU, which is still current. */
#define __task_state_index(state, exit_state) task_state_index(current)
#endif

#ifdef RS_HAVE_SAMPLE_FLAGS
#define rs_sample_address(data) ((data)->sample_flags & PERF_SAMPLE_ADDR ? (data)->addr : 0)
#else
#define rs_sample_address(data) ((data)->addr)
#endif

#ifndef RS_HAVE_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif

#ifndef RS_HAVE_HRTIMER_SETUP
#define hrtimer_setup(timer, callback, clock, mode) \
	(hrtimer_init(timer, clock, mode), (timer)->function = (callback))
#endif

#ifndef RS_HAVE_GET_KRETPROBE
#define get_kretprobe(instance) ((instance)->rp)
#endif

#ifdef RS_HAVE_RQ_DISK
#define rs_request_disk(rq) ((rq)->rq_disk)
#else
#define rs_request_disk(rq) ((rq)->q->disk)
#endif

#endif
