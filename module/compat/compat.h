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
 * RS_PROBE_FITS() tells at compile time whether @probe has exactly the prototype with which
 * this kernel calls the tracepoint @name.
 *
 * The kernel declares check_trace_callback_type_NAME(), whose one parameter has that
 * prototype. For each NAME that exists, detected.h has:
 *
 *	#define RS_TRACEPOINT_NAME 0, check_trace_callback_type_NAME
 *
 * That makes the function the second argument of RS_SECOND(). For any other NAME the second
 * is rs_no_tracepoint, which no probe fits.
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

#ifndef TASK_RTLOCK_WAIT
#define TASK_RTLOCK_WAIT 0
#endif

#ifndef RS_HAVE_TASK_STATE_INDEX
/* task_state_index() would read the state again, which a waker may have changed. */
#define __task_state_index(state, exit_state) \
	fls((state) == TASK_IDLE ? TASK_REPORT_IDLE : ((state) | (exit_state)) & TASK_REPORT)
#endif

#ifdef RS_HAVE_SAMPLE_FLAGS
/* These kernels leave the address unset when it is 0. */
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

#ifdef RS_EXPORTS_mmput_async
#define rs_mmput_async(mm) mmput_async(mm)
#else
#define rs_mmput_async(mm) mmput(mm)
#endif

#ifndef RS_HAVE_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#ifndef RS_HAVE_GET_KRETPROBE
#define get_kretprobe(instance) ((instance)->rp)
#endif

#ifdef RS_HAVE_ZONE_CMA_PAGES
#define rs_zone_cma_pages(zone) ((zone)->cma_pages)
#else
#define rs_zone_cma_pages(zone) 0UL
#endif

#ifdef RS_HAVE_RQ_DISK
#define rs_request_disk(rq) ((rq)->rq_disk)
#else
#define rs_request_disk(rq) ((rq)->q->disk)
#endif

#ifdef RS_HAVE_BIO_DISK
#define rs_bio_disk(bio) ((bio)->bi_disk)
#else
#define rs_bio_disk(bio) ((bio)->bi_bdev->bd_disk)
#endif

#endif
