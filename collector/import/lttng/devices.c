// SPDX-License-Identifier: MIT
/* Interrupts, disks, memory, work items, signals and power. Older versions have no prefixes. */
#if WITH_BABELTRACE
#include <stdio.h>

#include "import/lttng/lttng.h"

#define SECTOR_SIZE 512u
#define PAGE_SIZE_ASSUMED 4096u
#define MINOR_BITS 20
#define MAX_OPEN_REQUESTS 65536

enum {
	RWBS_WRITE = 1 << 0,
	RWBS_DISCARD = 1 << 1,
	RWBS_READ = 1 << 2,
	RWBS_READAHEAD = 1 << 3,
	RWBS_SYNC = 1 << 5,
	RWBS_META = 1 << 6,
	RWBS_SECURE = 1 << 7,
	RWBS_FLUSH = 1 << 8,
	RWBS_FUA = 1 << 9,
	RWBS_PREFLUSH = 1 << 10,
};

static struct lttng_cpu *cpu_of(struct lttng *lttng)
{
	return &lttng->cpus[lttng->event.cpu];
}

static uint32_t word_in(const struct lttng *lttng, const char *name)
{
	return (uint32_t)number_in(lttng, name);
}

static bool convert_irq_entry(struct lttng *lttng, enum rs_type type)
{
	const char *vector = strstr(lttng->name, "vectors_");
	char name[64];

	cpu_of(lttng)->irq_depth++;
	if (type == RS_IRQ_ENTRY)
		return lttng_emit_text(lttng, type, &(struct rs_irq){ word_in(lttng, "irq") },
				       text_in(lttng, "name"));
	if (vector)
		snprintf(name, sizeof(name), "%.*s",
			 (int)(strlen(vector) - strlen("vectors_entry") - 1),
			 vector + strlen("vectors_"));
	return lttng_emit_text(lttng, type, "", vector ? name : text_in(lttng, "reason"));
}

static bool convert_irq_exit(struct lttng *lttng, enum rs_type type)
{
	if (!cpu_of(lttng)->irq_depth)
		return false;
	cpu_of(lttng)->irq_depth--;
	return lttng_emit(lttng, type,
			  &(struct rs_irq_exit){ word_in(lttng, "irq"), word_in(lttng, "ret") });
}

static bool convert_softirq(struct lttng *lttng, enum rs_type type)
{
	const uint32_t vectors = 10;

	if ((type == RS_SOFTIRQ_EXIT && !cpu_of(lttng)->in_softirq) ||
	    word_in(lttng, "vec") >= vectors)
		return false;
	cpu_of(lttng)->in_softirq = type == RS_SOFTIRQ_ENTRY;
	return lttng_emit(lttng, type, &(struct rs_irq){ word_in(lttng, "vec") });
}

/* A disk that the state dump has not named goes by its numbers. */
static bool convert_disk(struct lttng *lttng, enum rs_type type)
{
	struct rs_disk disk = { word_in(lttng, "dev"), word_in(lttng, "dev"), "" };

	if (payload_has(lttng->payload, "diskname"))
		copy_text(disk.name, sizeof(disk.name), text_in(lttng, "diskname"), SIZE_MAX);
	else
		snprintf(disk.name, sizeof(disk.name), "%u:%u", disk.dev >> MINOR_BITS,
			 disk.dev & ((1u << MINOR_BITS) - 1));
	map_insert(&lttng->disks, (uint64_t)disk.id + 1)->number = 1;
	lttng_emit(lttng, RS_DISK_NAME, &disk);
	return false;
}

/* LTTng does not tell requests apart but by their place. Ids are used again, as the kernel's are. */
static uint64_t request_id(struct lttng *lttng, const struct rs_request *request, bool is_last)
{
	const uint64_t sector = request->bytes ? request->sector : 0;
	const uint64_t key = text_hash((struct text){ (const char *)&sector, sizeof(sector) },
				       (uint64_t)request->disk << 8 | !request->bytes);
	uint64_t id = map_find(&lttng->requests, key)->number;

	if (!id && lttng->requests.count == MAX_OPEN_REQUESTS) {
		/* These were merged into others, and will never complete. */
		map_destroy(&lttng->requests);
		map_init(&lttng->requests);
		lttng->free_request_count = 0;
	}
	if (!id)
		id = lttng->free_request_count ? lttng->free_requests[--lttng->free_request_count] :
						 lttng->requests.count + 1;
	map_insert(&lttng->requests, key)->number = (size_t)id;
	if (is_last) {
		map_remove(&lttng->requests, key);
		lttng->free_requests = make_room(lttng->free_requests, lttng->free_request_count,
						 sizeof(id));
		lttng->free_requests[lttng->free_request_count++] = id;
	}
	return id;
}

static enum rs_block_op op_of(uint32_t rwbs, uint32_t bytes)
{
	if (rwbs & RWBS_DISCARD)
		return rwbs & RWBS_SECURE ? RS_OP_SECURE_ERASE : RS_OP_DISCARD;
	if (rwbs & RWBS_FLUSH && !bytes)
		return RS_OP_FLUSH;
	return rwbs & RWBS_WRITE ? RS_OP_WRITE : rwbs & RWBS_READ ? RS_OP_READ : RS_OP_OTHER;
}

static bool convert_request(struct lttng *lttng, enum rs_type type)
{
	const uint32_t rwbs = word_in(lttng, "rwbs"),
		       bytes = word_in(lttng, "nr_sector") * SECTOR_SIZE;
	struct rs_completion completion = {
		.request = {
			.sector = (uint64_t)number_in(lttng, "sector"),
			.disk = word_in(lttng, "dev"),
			.bytes = bytes,
			.op = op_of(rwbs, bytes),
			.flags = (rwbs & RWBS_PREFLUSH || (rwbs & RWBS_FLUSH && bytes) ? RS_REQ_PREFLUSH : 0) | (rwbs & RWBS_FUA ? RS_REQ_FUA : 0) |
				 (rwbs & RWBS_READAHEAD ? RS_REQ_READAHEAD : 0) | (rwbs & RWBS_SYNC ? RS_REQ_SYNC : 0) | (rwbs & RWBS_META ? RS_REQ_META : 0),
		},
		.bytes = bytes,
		.error = (int32_t)(word_in(lttng, "error") | word_in(lttng, "errors")),
	};

	if (!map_find(&lttng->disks, (uint64_t)completion.request.disk + 1)->key)
		convert_disk(lttng, RS_DISK_NAME);
	completion.request.id = request_id(lttng, &completion.request, type == RS_BLOCK_COMPLETE);
	return lttng_emit(lttng, type, &completion);
}

static uint32_t irq_context(struct lttng *lttng)
{
	return cpu_of(lttng)->irq_depth				      ? RS_IN_HARDIRQ :
	       cpu_of(lttng)->in_softirq || !lttng_meet_thread(lttng) ? RS_IN_SOFTIRQ :
									0;
}

static bool convert_memory(struct lttng *lttng, enum rs_type type)
{
	const bool is_page = type == RS_PAGE_ALLOC || type == RS_PAGE_FREE;
	const uint64_t object = (uint64_t)number_in(lttng, !is_page ? "ptr" :
							   payload_has(lttng->payload, "page") ?
								      "page" :
								      "pfn");
	const uint64_t site = (uint64_t)number_in(lttng, "call_site");
	const uint32_t bytes = is_page ? PAGE_SIZE_ASSUMED << word_in(lttng, "order") % 20 :
					 word_in(lttng, "bytes_alloc");

	if (type == RS_KFREE || type == RS_CACHE_FREE || type == RS_PAGE_FREE)
		return lttng_emit(lttng, type,
				  &(struct rs_free){ object, site, irq_context(lttng) });
	return lttng_emit(lttng, type,
			  &(struct rs_alloc){ object, site, bytes, irq_context(lttng) });
}

/* LTTng does not say whether it was major. */
static bool convert_fault(struct lttng *lttng, enum rs_type type)
{
	enum { IS_WRITE = 0x2, IS_FETCH = 0x10 };
	const uint32_t code = word_in(lttng, "error_code");
	struct track_event *te = lttng_track_event(lttng, TE_INSTANT,
						   text_of(static_strings[STR_PAGE_FAULT]));

	track_event_add(te,
			(struct annotation){ .name = static_string(STR_ACCESS),
					     .kind = VALUE_STRING,
					     .value = static_string(code & IS_FETCH ? STR_EXECUTE :
								    code & IS_WRITE ? STR_WRITE :
										      STR_READ) });
	return lttng_meet_thread(lttng) &&
	       writer_add_track_event(lttng->writer, &lttng->event, PLACE_THREAD, te);
}

static bool convert_work(struct lttng *lttng, enum rs_type type)
{
	struct lttng_task *task = lttng_task(lttng, lttng->event.tid);

	if (!lttng_meet_thread(lttng) || (type == RS_WORK_END && !task->is_working))
		return false;
	task->is_working = type == RS_WORK_START;
	return lttng_emit(lttng, type,
			  &(struct rs_work){ (uint64_t)number_in(lttng, "function"), 0 });
}

static bool convert_signal(struct lttng *lttng, enum rs_type type)
{
	return lttng_emit(lttng, type,
			  &(struct rs_signal){
				  word_in(lttng, "pid"), (int32_t)word_in(lttng, "code"),
				  (uint16_t)word_in(lttng, "sig"), (uint8_t)word_in(lttng, "group"),
				  (uint8_t)word_in(lttng, "result") });
}

static bool convert_power(struct lttng *lttng, enum rs_type type)
{
	return word_in(lttng, "cpu_id") < MAX_LTTNG_CPUS &&
	       lttng_emit(lttng, type,
			  &(struct rs_cpu_power){ word_in(lttng, "cpu_id"),
						  word_in(lttng, "state") });
}

const struct conversion device_conversions[] = {
	{ "irq_handler_entry", convert_irq_entry, RS_IRQ_ENTRY },
	{ "irq_handler_exit", convert_irq_exit, RS_IRQ_EXIT },
	{ "x86_irq_vectors_local_timer_entry", convert_irq_entry, RS_TIMER_ENTRY },
	{ "x86_irq_vectors_local_timer_exit", convert_irq_exit, RS_TIMER_EXIT },
	{ "x86_irq_vectors_?*_entry", convert_irq_entry, RS_IPI_ENTRY },
	{ "x86_irq_vectors_?*_exit", convert_irq_exit, RS_IPI_EXIT },
	{ "ipi_entry", convert_irq_entry, RS_IPI_ENTRY },
	{ "ipi_exit", convert_irq_exit, RS_IPI_EXIT },
	{ "*softirq_entry", convert_softirq, RS_SOFTIRQ_ENTRY },
	{ "*softirq_exit", convert_softirq, RS_SOFTIRQ_EXIT },
	{ "lttng_statedump_block_device", convert_disk, RS_DISK_NAME },
	{ "block_rq_insert", convert_request, RS_BLOCK_INSERT },
	{ "block_rq_issue", convert_request, RS_BLOCK_ISSUE },
	{ "block_rq_requeue", convert_request, RS_BLOCK_REQUEUE },
	{ "block_rq_complete", convert_request, RS_BLOCK_COMPLETE },
	{ "*kmalloc", convert_memory, RS_KMALLOC },
	{ "*kmalloc_node", convert_memory, RS_KMALLOC },
	{ "kfree", convert_memory, RS_KFREE },
	{ "kmem_kfree", convert_memory, RS_KFREE },
	{ "kmem_cache_alloc*", convert_memory, RS_CACHE_ALLOC },
	{ "kmem_cache_free", convert_memory, RS_CACHE_FREE },
	{ "*mm_page_alloc", convert_memory, RS_PAGE_ALLOC },
	{ "*mm_page_free", convert_memory, RS_PAGE_FREE },
	{ "*page_fault_user", convert_fault, RS_FAULT_BEGIN },
	{ "workqueue_execute_start", convert_work, RS_WORK_START },
	{ "workqueue_execute_end", convert_work, RS_WORK_END },
	{ "signal_generate", convert_signal, RS_SIGNAL_SEND },
	{ "signal_deliver", convert_signal, RS_SIGNAL_TAKE },
	{ "*cpu_frequency", convert_power, RS_FREQUENCY },
	{ "*cpu_idle", convert_power, RS_IDLE },
	{ 0 },
};
#endif
