// SPDX-License-Identifier: MIT
/* Converts the events of interrupts, timers, disks, memory, work items, signals and power. */
#if WITH_BABELTRACE
#include <stdio.h>

#include "import/hrtimers.h"
#include "import/lttng/lttng.h"

#define SECTOR_SIZE 512u
#define PAGE_SIZE_ASSUMED 4096u
#define MINOR_BITS 20
#define MAX_OPEN_REQUESTS 65536
#define ORDER_LIMIT 20 /* keeps the size of an allocation of pages within 32 bits */

/* The bits of the rwbs field, which in LTTng is a number and not a string. */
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

static bool convert_irq_entry(struct lttng *lttng, enum rs_type type)
{
	const char *vector = strstr(lttng->name, "vectors_");
	char name[64];

	lttng_this_cpu(lttng)->irq_depth++;
	if (type == RS_IRQ_ENTRY)
		return lttng_emit_text(lttng, type, &(struct rs_irq){ field_u32(lttng, "irq") },
				       field_text(lttng, "name"));
	if (!vector)
		return lttng_emit_text(lttng, type, "", field_text(lttng, "reason"));

	/* x86 has an event for each vector, called x86_irq_vectors_NAME_entry. */
	vector += strlen("vectors_");
	copy_text(name, sizeof(name), vector, strlen(vector) - strlen("_entry"));
	return lttng_emit_text(lttng, type, "", name);
}

static bool convert_irq_exit(struct lttng *lttng, enum rs_type type)
{
	if (!lttng_this_cpu(lttng)->irq_depth)
		return false;
	lttng_this_cpu(lttng)->irq_depth--;
	return lttng_emit(lttng, type,
			  &(struct rs_irq_exit){ field_u32(lttng, "irq"),
						 field_u32(lttng, "ret") });
}

static bool convert_softirq(struct lttng *lttng, enum rs_type type)
{
	if ((type == RS_SOFTIRQ_EXIT && !lttng_this_cpu(lttng)->in_softirq) ||
	    field_u32(lttng, "vec") >= NR_SOFTIRQS)
		return false;
	lttng_this_cpu(lttng)->in_softirq = type == RS_SOFTIRQ_ENTRY;
	return lttng_emit(lttng, type, &(struct rs_irq){ field_u32(lttng, "vec") });
}

/* Names the event's disk: as the state dump does, or else as MAJOR:MINOR. */
static bool convert_disk(struct lttng *lttng, enum rs_type type)
{
	struct rs_disk disk = { field_u32(lttng, "dev"), field_u32(lttng, "dev"), "" };

	if (payload_has(lttng->payload, "diskname"))
		copy_text(disk.name, sizeof(disk.name), field_text(lttng, "diskname"), SIZE_MAX);
	else
		snprintf(disk.name, sizeof(disk.name), "%u:%u", disk.dev >> MINOR_BITS,
			 disk.dev & ((1u << MINOR_BITS) - 1));
	map_insert(&lttng->disks, (uint64_t)disk.id + 1)->number = 1;
	lttng_emit(lttng, RS_DISK_NAME, &disk);
	return false;
}

static uint64_t request_key(const struct rs_request *request)
{
	uint64_t sector = request->sector, seed = (uint64_t)request->disk << 8;

	/* A request without data, such as a flush, has no meaningful sector. */
	if (!request->bytes) {
		sector = 0;
		seed |= 1;
	}
	return text_hash((struct text){ (const char *)&sector, sizeof(sector) }, seed);
}

/*
 * Returns an id for @request. LTTng does not record the request's address, so its disk and sector
 * identify it. An id is free again after the request's last event, as an address would be.
 */
static uint64_t request_id(struct lttng *lttng, const struct rs_request *request, bool is_last)
{
	const uint64_t key = request_key(request);
	uint64_t id = map_find(&lttng->requests, key)->number;

	if (!id && lttng->requests.count == MAX_OPEN_REQUESTS) {
		/* So many can only be requests that were merged, and will never complete. */
		map_destroy(&lttng->requests);
		map_init(&lttng->requests);
		lttng->free_request_count = 0;
	}
	if (!id && lttng->free_request_count)
		id = lttng->free_request_ids[--lttng->free_request_count];
	else if (!id)
		id = lttng->requests.count + 1;
	map_insert(&lttng->requests, key)->number = (size_t)id;
	if (is_last) {
		map_remove(&lttng->requests, key);
		lttng->free_request_ids = make_room(lttng->free_request_ids,
						    lttng->free_request_count, sizeof(id));
		lttng->free_request_ids[lttng->free_request_count++] = id;
	}
	return id;
}

static enum rs_block_op op_of(uint32_t rwbs, uint32_t bytes)
{
	if ((rwbs & RWBS_DISCARD) && (rwbs & RWBS_SECURE))
		return RS_OP_SECURE_ERASE;
	if (rwbs & RWBS_DISCARD)
		return RS_OP_DISCARD;
	if ((rwbs & RWBS_FLUSH) && !bytes)
		return RS_OP_FLUSH;
	if (rwbs & RWBS_WRITE)
		return RS_OP_WRITE;
	if (rwbs & RWBS_READ)
		return RS_OP_READ;
	return RS_OP_OTHER;
}

static uint16_t flags_of(uint32_t rwbs, uint32_t bytes)
{
	uint16_t flags = 0;

	/* Older kernels mark a flush before a write as a flush that has data. */
	if ((rwbs & RWBS_PREFLUSH) || ((rwbs & RWBS_FLUSH) && bytes))
		flags |= RS_REQ_PREFLUSH;
	if (rwbs & RWBS_FUA)
		flags |= RS_REQ_FUA;
	if (rwbs & RWBS_READAHEAD)
		flags |= RS_REQ_READAHEAD;
	if (rwbs & RWBS_SYNC)
		flags |= RS_REQ_SYNC;
	if (rwbs & RWBS_META)
		flags |= RS_REQ_META;
	return flags;
}

/* A completion begins with the request, so one struct serves for every block event. */
static bool convert_request(struct lttng *lttng, enum rs_type type)
{
	const uint32_t rwbs = field_u32(lttng, "rwbs");
	const uint32_t bytes = field_u32(lttng, "nr_sector") * SECTOR_SIZE;
	struct rs_completion completion = {
		.request = {
			.sector = (uint64_t)field_s64(lttng, "sector"),
			.disk = field_u32(lttng, "dev"),
			.bytes = bytes,
			.op = op_of(rwbs, bytes),
			.flags = flags_of(rwbs, bytes),
		},
		.bytes = bytes,
		/* Older kernels call it "errors". */
		.error = (int32_t)(field_u32(lttng, "error") | field_u32(lttng, "errors")),
	};

	if (!map_find(&lttng->disks, (uint64_t)completion.request.disk + 1)->key)
		convert_disk(lttng, RS_DISK_NAME);
	completion.request.id = request_id(lttng, &completion.request, type == RS_BLOCK_COMPLETE);
	return lttng_emit(lttng, type, &completion);
}

/* An allocation by an unknown thread is shown as a softirq's, which needs no thread's track. */
static uint32_t memory_irq_context(struct lttng *lttng)
{
	const uint32_t context = lttng_irq_context(lttng_this_cpu(lttng));

	if (!context && !lttng_announce_thread(lttng))
		return RS_IN_SOFTIRQ;
	return context;
}

/* Returns the field that identifies what is allocated or freed. */
static uint64_t memory_object(const struct lttng *lttng, enum rs_type type)
{
	if (type != RS_PAGE_ALLOC && type != RS_PAGE_FREE)
		return (uint64_t)field_s64(lttng, "ptr");
	if (payload_has(lttng->payload, "page"))
		return (uint64_t)field_s64(lttng, "page");
	return (uint64_t)field_s64(lttng, "pfn");
}

static bool convert_alloc(struct lttng *lttng, enum rs_type type)
{
	struct rs_alloc alloc = {
		.object = memory_object(lttng, type),
		.site = (uint64_t)field_s64(lttng, "call_site"),
		.irq_context = memory_irq_context(lttng),
	};

	if (type == RS_PAGE_ALLOC)
		alloc.bytes = PAGE_SIZE_ASSUMED << (field_u32(lttng, "order") % ORDER_LIMIT);
	else
		alloc.bytes = field_u32(lttng, "bytes_alloc");
	return lttng_emit(lttng, type, &alloc);
}

static bool convert_free(struct lttng *lttng, enum rs_type type)
{
	const struct rs_free release = {
		.object = memory_object(lttng, type),
		.site = (uint64_t)field_s64(lttng, "call_site"),
		.irq_context = memory_irq_context(lttng),
	};

	return lttng_emit(lttng, type, &release);
}

/* Decodes x86's page fault error code. */
static enum str_id access_of(uint32_t error_code)
{
	enum { X86_PF_WRITE = 0x2, X86_PF_INSTR = 0x10 };

	if (error_code & X86_PF_INSTR)
		return STR_EXECUTE;
	if (error_code & X86_PF_WRITE)
		return STR_WRITE;
	return STR_READ;
}

/* A fault is an instant, since LTTng records neither its end nor whether it was major. */
static bool convert_fault(struct lttng *lttng, enum rs_type type)
{
	const enum str_id access = access_of(field_u32(lttng, "error_code"));
	struct track_event *te;

	if (!lttng_announce_thread(lttng))
		return false;
	te = lttng_track_event(lttng, TE_INSTANT, text_of(static_strings[STR_PAGE_FAULT]));
	track_event_add(te, (struct annotation){ .name = static_string(STR_ACCESS),
						 .kind = VALUE_STRING,
						 .value = static_string(access) });
	return writer_add_track_event(lttng->writer, &lttng->event, PLACE_THREAD, te);
}

static struct rs_work work_item(const struct lttng *lttng, uint32_t irq_context)
{
	return (struct rs_work){ .function = (uint64_t)field_s64(lttng, "function"),
				 .irq_context = irq_context,
				 .work = (uint64_t)field_s64(lttng, "work") };
}

static bool convert_work(struct lttng *lttng, enum rs_type type)
{
	struct lttng_task *task = lttng_task(lttng, lttng->event.tid);
	const struct rs_work work = work_item(lttng, 0);

	if (!lttng_announce_thread(lttng) || (type == RS_WORK_END && !task->is_in_work_item))
		return false;
	task->is_in_work_item = type == RS_WORK_START;
	return lttng_emit(lttng, type, &work);
}

static void emit_callback(struct lttng *lttng, enum rs_type type, uint8_t irq_context)
{
	struct rs_callback fields = { .function = (uint64_t)field_s64(lttng, "function"),
				      .irq_context = irq_context };

	if (type == RS_HRTIMER_ENTRY)
		fields.due = hrtimers_expire(&lttng->hrtimers,
					     (uint64_t)field_s64(lttng, "hrtimer"),
					     (uint64_t)field_s64(lttng, "now"), lttng->event.time);
	lttng_emit(lttng, type, &fields);
}

/* These show why a thread was woken. Each also stays an instant, with all of LTTng's fields. */
static bool convert_cause(struct lttng *lttng, enum rs_type type)
{
	const uint8_t irq_context = lttng_irq_context(lttng_this_cpu(lttng));
	const struct rs_work work = work_item(lttng, irq_context);

	if (!lttng->knows_thread)
		return false;
	if (type == RS_SOFTIRQ_RAISE)
		lttng_emit(lttng, type, &(struct rs_irq){ field_u32(lttng, "vec") });
	else if (type == RS_WORK_QUEUE)
		lttng_emit(lttng, type, &work);
	else if (type == RS_HRTIMER_ENTRY || type == RS_WHEEL_ENTRY)
		emit_callback(lttng, type, irq_context);
	else
		lttng_emit(lttng, type, &(struct rs_callback_end){ irq_context });
	return false;
}

static bool note_timer_start(struct lttng *lttng, enum rs_type type)
{
	hrtimers_start(&lttng->hrtimers, (uint64_t)field_s64(lttng, "hrtimer"),
		       (uint64_t)field_s64(lttng, "expires"));
	return false;
}

static bool convert_signal(struct lttng *lttng, enum rs_type type)
{
	const struct rs_signal signal = {
		.tid = field_u32(lttng, "pid"),
		.code = (int32_t)field_u32(lttng, "code"),
		.number = (uint16_t)field_u32(lttng, "sig"),
		.is_for_group = (uint8_t)field_u32(lttng, "group"),
		.result = (uint8_t)field_u32(lttng, "result"),
	};

	return lttng_emit(lttng, type, &signal);
}

static bool convert_power(struct lttng *lttng, enum rs_type type)
{
	const struct rs_cpu_power power = { field_u32(lttng, "cpu_id"), field_u32(lttng, "state") };

	if (power.cpu >= MAX_LTTNG_CPUS)
		return false;
	return lttng_emit(lttng, type, &power);
}

/* A leading * matches the prefix, such as "kmem_", that older versions of LTTng do not have. */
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
	{ "*softirq_raise", convert_cause, RS_SOFTIRQ_RAISE },
	{ "*hrtimer_start", note_timer_start, RS_TRACEPOINT },
	{ "*hrtimer_expire_entry", convert_cause, RS_HRTIMER_ENTRY },
	{ "*hrtimer_expire_exit", convert_cause, RS_HRTIMER_EXIT },
	{ "timer_expire_entry", convert_cause, RS_WHEEL_ENTRY },
	{ "timer_expire_exit", convert_cause, RS_WHEEL_EXIT },
	{ "workqueue_queue_work", convert_cause, RS_WORK_QUEUE },
	{ "lttng_statedump_block_device", convert_disk, RS_DISK_NAME },
	{ "block_rq_insert", convert_request, RS_BLOCK_INSERT },
	{ "block_rq_issue", convert_request, RS_BLOCK_ISSUE },
	{ "block_rq_requeue", convert_request, RS_BLOCK_REQUEUE },
	{ "block_rq_complete", convert_request, RS_BLOCK_COMPLETE },
	{ "*kmalloc", convert_alloc, RS_KMALLOC },
	{ "*kmalloc_node", convert_alloc, RS_KMALLOC },
	{ "kfree", convert_free, RS_KFREE },
	{ "kmem_kfree", convert_free, RS_KFREE },
	{ "kmem_cache_alloc*", convert_alloc, RS_CACHE_ALLOC },
	{ "kmem_cache_free", convert_free, RS_CACHE_FREE },
	{ "*mm_page_alloc", convert_alloc, RS_PAGE_ALLOC },
	{ "*mm_page_free", convert_free, RS_PAGE_FREE },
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
