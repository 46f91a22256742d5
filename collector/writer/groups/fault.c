// SPDX-License-Identifier: MIT
/*
 * A fault is written when it ends, since only then is its kind known. One that
 * never ends was refused or was spurious, and getrusage() does not count it either.
 */
#include "writer/groups.h"

#define SMALLEST_PAGE 4096
#define LARGEST_PAGE 65536

static void hold_mapping(struct activity *activity, const struct event *event)
{
	const struct rs_fault *fields = event->fields;

	activity->fault.offset = fields->offset + activity->fault.address - fields->address;
	activity->fault.has_mapping = fields->has_mapping;
	hold_text(&activity->mapped, (struct text){ event->text, event->text_size });
}

static void hold_fault(struct activity *activity, const struct event *event)
{
	const struct rs_fault *fields = event->fields;

	activity->fault_time = event->time;
	activity->fault = *fields;
	hold_mapping(activity, event);
}

void write_fault_begin(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct activity *activity = activity_of(writer, event->time,
						tasks_get(&writer->tasks, event->tid));

	if (activity)
		hold_fault(activity, event);
}

static void write_fault(struct writer *writer, const struct activity *activity, uint64_t time,
			enum te_type type, enum str_id name)
{
	static const enum str_id accesses[RS_ACCESSES] = {
		[RS_ACCESS_READ] = STR_READ,
		[RS_ACCESS_WRITE] = STR_WRITE,
		[RS_ACCESS_EXECUTE] = STR_EXECUTE,
	};
	const struct rs_fault *fault = &activity->fault;
	const uint32_t path = activity->mapped.size ?
				      tracks_intern(&writer->tracks, time, INTERNED_VALUE,
						    held_text(&activity->mapped)) :
				      0;
	struct te_builder builder = te_begin(&writer->tracks, SEQUENCE_RECORDED, time,
					     activity->stack.track, type, name);

	/* Not as a pointer: in a browser, Perfetto keeps only 32 bits of one. */
	te_int(&builder, STR_ADDRESS, (int64_t)fault->address);
	if (fault->access < RS_ACCESSES && accesses[fault->access])
		te_interned(&builder, STR_ACCESS, accesses[fault->access]);
	if (path) {
		te_interned(&builder, STR_PATH, path);
		te_int(&builder, STR_OFFSET, (int64_t)fault->offset);
	}
	if (!fault->has_mapping)
		te_flag(&builder, STR_MAPPING_UNKNOWN);
	te_close(&builder);
}

/* As a fault ends, ARM's kernels may give only its page. */
static bool is_same_fault(uint64_t begun, uint64_t ended)
{
	return ended == begun || (ended % SMALLEST_PAGE == 0 && begun - ended < LARGEST_PAGE);
}

void write_fault_end(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct rs_fault *fields = event->fields;
	struct activity *activity = activity_of(writer, event->time,
						tasks_get(&writer->tasks, event->tid));

	if (!activity)
		return;
	if (!activity->fault_time || !is_same_fault(activity->fault.address, fields->address))
		hold_fault(activity, event);
	else if (fields->has_mapping)
		hold_mapping(activity, event);

	if (!fields->is_major) {
		write_fault(writer, activity, activity->fault_time, TE_INSTANT, STR_MINOR_FAULT);
	} else if (writer->gaps[RS_TIER_BULK]) {
		write_fault(writer, activity, activity->fault_time, TE_INSTANT, STR_MAJOR_FAULT);
	} else {
		write_fault(writer, activity, activity->fault_time, TE_SLICE_BEGIN,
			    STR_MAJOR_FAULT);
		te_end(&writer->tracks, event->time, activity->stack.track);
	}
	activity->fault_time = 0;
}
