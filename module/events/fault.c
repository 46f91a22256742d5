// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "fault": page faults on user memory.
 *
 * ARM has no tracepoint for a fault, and no architecture has one for its end. So they come
 * from perf's software events, which count the same faults as getrusage() does.
 */
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "../compat/access.h"
#include "../counters.h"
#include "../filter.h"
#include "../paths.h"
#include "../probes.h"
#include "../task_hints.h"

#ifdef CONFIG_PERF_EVENTS

/* The mapping could not be looked up at the fault's start, so its end should try. */
#define HINT_LOOK_AGAIN 1

/* x86 has tracepoints that give the start, and the kind of access with it. */
#define COUNTERS (IS_ENABLED(CONFIG_X86) ? 2 : 3)

struct rs_faults {
	struct rs_task_hints hints;
	struct rs_counter counters[COUNTERS];
};

/*
 * Looks up what is mapped at fields->address. If it is a file, sets fields->offset, writes
 * its @path and returns the length of that. Otherwise returns 0. It never waits for the
 * mmap lock, and sets fields->has_mapping only if it got it.
 */
static u32 find_mapping(struct rs_fault *fields, char *path)
{
	const unsigned long address = fields->address;
	struct vm_area_struct *vma;
	u32 size = 0;

	if (!mmap_read_trylock(current->mm))
		return 0;
	fields->has_mapping = true;
	vma = find_vma(current->mm, address);
	if (vma && vma->vm_start <= address && vma->vm_file) {
		fields->offset = ((u64)vma->vm_pgoff << PAGE_SHIFT) + address - vma->vm_start;
		size = rs_name_path(path, file_user_path(vma->vm_file)) - 1;
	}
	mmap_read_unlock(current->mm);
	return size;
}

/* Records @fields, with the mapped file if @look_up is true. */
static __always_inline void record_fault(struct rs_capture *capture, enum rs_type type,
					 struct rs_fault *fields, bool look_up)
{
	char *path = rs_get_scratch();
	u32 size = 0;

	if (look_up)
		size = find_mapping(fields, path);
	rs_record_text_inline(capture, type, fields, path, size);
	rs_put_scratch();
}

/*
 * Returns whether a fault at @address is to be recorded. One that is taken with page faults
 * disabled is not: it maps nothing, and may come from a copy in one of our own probes.
 */
static bool is_wanted(struct rs_capture *capture, unsigned long address)
{
	return in_task() && current->mm && !pagefault_disabled() && address < TASK_SIZE &&
	       rs_filter_has(capture, current);
}

static void record_begin(struct rs_capture *capture, unsigned long address, enum rs_access access)
{
	struct rs_fault fields = { .address = address, .access = access };

	if (!is_wanted(capture, address))
		return;
	record_fault(capture, RS_FAULT_BEGIN, &fields, true);
	if (!fields.has_mapping)
		rs_set_task_hint(&capture->faults->hints, HINT_LOOK_AGAIN);
}

static struct rs_capture *capture_of(const struct perf_event *event)
{
	return ((const struct rs_counter *)event->overflow_handler_context)->capture;
}

static void on_begin(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	record_begin(capture_of(event), rs_sample_address(data),
		     rs_fault_access(rs_sample_address(data), regs));
}

static void on_end(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct rs_capture *capture = capture_of(event);
	struct rs_fault fields = {
		.address = rs_sample_address(data),
		.is_major = event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	};

	if (is_wanted(capture, fields.address))
		record_fault(capture, RS_FAULT_END, &fields,
			     rs_take_task_hint(&capture->faults->hints, current->pid));
}

static int prepare(struct rs_capture *capture)
{
	static const struct {
		enum perf_sw_ids id;
		perf_overflow_handler_t handler;
	} sources[] = {
		{ PERF_COUNT_SW_PAGE_FAULTS_MIN, on_end },
		{ PERF_COUNT_SW_PAGE_FAULTS_MAJ, on_end },
		{ PERF_COUNT_SW_PAGE_FAULTS, on_begin },
	};
	int err = 0;

	capture->faults = rs_pool_alloc(&capture->pool, sizeof(*capture->faults));
	if (!capture->faults)
		return -ENOMEM;
	if (!rs_capture_has(capture, RS_FAULT_END))
		return 0;
	for (unsigned int i = 0; i < COUNTERS && !err; i++) {
		struct rs_counter *counter = &capture->faults->counters[i];

		counter->attributes.type = PERF_TYPE_SOFTWARE;
		counter->attributes.config = sources[i].id;
		/* Every count overflows, and so calls the handler. */
		counter->attributes.sample_period = 1;
		counter->handler = sources[i].handler;
		counter->capture = capture;
		err = rs_counter_open(counter);
	}
	return err;
}

static void release(struct rs_capture *capture)
{
	for (unsigned int i = 0; capture->faults && i < COUNTERS; i++)
		rs_counter_close(&capture->faults->counters[i]);
}

#ifdef CONFIG_X86
#include <asm/trap_pf.h>

static void probe_fault(void *capture, unsigned long address, struct pt_regs *regs,
			unsigned long code)
{
	if (code & X86_PF_INSTR)
		record_begin(capture, address, RS_ACCESS_EXECUTE);
	else if (code & X86_PF_WRITE)
		record_begin(capture, address, RS_ACCESS_WRITE);
	else
		record_begin(capture, address, RS_ACCESS_READ);
}

static struct rs_probe probes[] = {
	RS_PROBE(RS_FAULT_BEGIN, page_fault_user, probe_fault),
	RS_PROBE(RS_FAULT_BEGIN, page_fault_kernel, probe_fault),
};
#else
static struct rs_probe probes[] = {};
#endif

const struct rs_group rs_fault_group = {
	.probes = probes,
	.count = ARRAY_SIZE(probes),
#ifdef CONFIG_X86
	.other_events = RS_EVENT_LIST(RS_FAULT_END),
#else
	.other_events = RS_EVENT_LIST(RS_FAULT_BEGIN, RS_FAULT_END),
#endif
	.prepare = prepare,
	.release = release,
};

#else
/* Without perf, RS_FAULT_END is absent, and so the whole group is unavailable. */
const struct rs_group rs_fault_group;
#endif
