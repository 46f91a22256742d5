// SPDX-License-Identifier: MIT
#if WITH_BABELTRACE
#include "import/lttng/dump.h"

struct preview {
	struct lttng *lttng;
	int64_t heard_at; /* the time of the dump's latest task, or of the first event; or 0 */
};

static void take_task(struct lttng *lttng, const bt_field *payload)
{
	const uint32_t tid = (uint32_t)payload_number(payload, "tid");
	struct dumped_task *task;

	if (!tid)
		return;
	task = map_get(&lttng->dumped, tid, sizeof(*task));
	task->pid = (uint32_t)payload_number(payload, "pid");
	task->ppid = (uint32_t)payload_number(payload, "ppid");
	copy_text(task->name, sizeof(task->name), payload_text(payload, "name"), SIZE_MAX);
}

static bool take_message(void *context, struct ctf_stream *source, const bt_message *message)
{
	struct preview *preview = context;
	const bt_event *event;
	const char *name;

	if (bt_message_get_type(message) != BT_MESSAGE_TYPE_EVENT)
		return true;
	event = bt_message_event_borrow_event_const(message);
	name = bt_event_class_get_name(bt_event_borrow_class_const(event));
	if (!name)
		return true;
	if (!strcmp(name, "lttng_statedump_process_state")) {
		take_task(preview->lttng, bt_event_borrow_payload_field_const(event));
		preview->heard_at = source->time;
	}
	if (!preview->heard_at)
		preview->heard_at = source->time;
	if (source->time > preview->heard_at &&
	    (uint64_t)source->time - (uint64_t)preview->heard_at > MAX_DUMP_NS)
		return false;
	return strcmp(name, "lttng_statedump_end") != 0;
}

void dump_read_ahead(struct lttng *lttng, const struct ctf *ctf)
{
	ctf_preview(ctf, take_message, &(struct preview){ .lttng = lttng });
}
#endif
