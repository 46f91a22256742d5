// SPDX-License-Identifier: MIT
/* Writes packets with times and rows of every shape, and checks what the reader makes of them. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "perfetto/bundle.h"
#include "perfetto/trace_info.h"
#include "reader/fields.h"
#include "reader/unpacker.h"

#define START_TIME 5000
#define EVENTS 20000

/* A file, and the items that it should have. Those of each kind keep their order. */
struct file {
	struct output output;
	struct tracks tracks;
	struct item expected[ITEM_TRACK_EVENT + 1][EVENTS];
	size_t written[ITEM_TRACK_EVENT + 1];
	size_t read[ITEM_TRACK_EVENT + 1];
};

static struct file *new_file(void)
{
	struct file *file = xcalloc(1, sizeof(*file));

	output_init(&file->output, memfd_create("trace", 0));
	write_header(&file->output, &(struct trace_info){ .start_time = START_TIME });
	tracks_init(&file->tracks, &file->output, START_TIME, 0);
	return file;
}

static void expect(struct file *file, struct item item)
{
	file->expected[item.kind][file->written[item.kind]++] = item;
}

static void check_item(void *context, const struct item *item)
{
	struct file *file = context;
	const struct item *expected = &file->expected[item->kind][file->read[item->kind]++];

	assert_int_equal(item->time, expected->time);
	if (item->kind == ITEM_FTRACE)
		assert_int_equal(item->tid, expected->tid);
	if (!item->is_compact)
		return;
	assert_int_equal(item->target_tid, expected->target_tid);
	assert_int_equal(item->prio, expected->prio);
	assert_true(text_equals(item->body, expected->body));
	if (item->kind == ITEM_SWITCH)
		assert_int_equal(item->prev_state, expected->prev_state);
	else
		assert_int_equal(item->target_cpu, expected->target_cpu);
}

/* Reads the file in both of the reader's passes, and frees it. Returns the start that it gives. */
static uint64_t check_file(struct file *file)
{
	struct unpacker unpacker;
	struct text bytes;
	uint64_t start;

	output_flush(&file->output);
	bytes.size = file->output.written;
	bytes.start = mmap(NULL, bytes.size, PROT_READ, MAP_SHARED, file->output.fd, 0);
	unpacker_init(&unpacker);
	unpacker.take = check_item;
	unpacker.context = file;
	for (int pass = 0; pass < 2; pass++) {
		memset(file->read, 0, sizeof(file->read));
		for_each_field(packet, bytes)
			unpack_packet(&unpacker, packet.bytes);
		assert_memory_equal(file->read, file->written, sizeof(file->read));
		unpacker_rewind(&unpacker);
	}
	start = unpacker.metadata.info.start_time;

	unpacker_destroy(&unpacker);
	munmap((void *)bytes.start, bytes.size);
	close(file->output.fd);
	tracks_destroy(&file->tracks);
	output_destroy(&file->output);
	free(file);
	return start;
}

/* Most steps are short and forwards. Some are long, and some go back. */
static uint64_t next_time(uint64_t *seed, uint64_t time)
{
	const uint64_t step = random_next(seed) >> (24 + random_below(seed, 40));

	if (random_below(seed, 8))
		return time + step;
	return time - MIN(step, time);
}

static void add_instant(struct file *file, uint64_t *seed, uint64_t time, uint64_t track)
{
	static const char letters[200] = { [0 ... 198] = 'x' };
	const enum sequence sequence = SEQUENCE_RECORDED + random_below(seed, 2);
	struct te_builder builder = te_open(&file->tracks, sequence, time, track, TE_INSTANT,
					    STR_NONE);

	/* The packets' sizes lie on both sides of 128 bytes. */
	te_string(&builder, STR_PATH, letters + random_below(seed, sizeof(letters)));
	if (random_below(seed, 2))
		te_close(&builder);
	else
		te_close_inline(&builder);
	expect(file, (struct item){ .kind = ITEM_TRACK_EVENT, .time = time });
}

static void each_packet_keeps_its_time(void **state)
{
	struct file *file = new_file();
	const uint64_t track = tracks_add(&file->tracks, START_TIME, 0, "track");
	uint64_t seed = 1, time = START_TIME;

	for (int i = 0; i < EVENTS; i++) {
		time = next_time(&seed, time);
		add_instant(file, &seed, time, track);
		/* Other packets come between, and new strings restart the sequence now and then. */
		tracks_intern(&file->tracks, next_time(&seed, time), INTERNED_VALUE,
			      (struct text){ (const char *)&seed, sizeof(seed) });
		tracks_limit_texts(&file->tracks, time);
		if (!random_below(&seed, 100))
			write_flush_time(&file->output, time);
	}
	assert_true(file->tracks.generation > 2);
	assert_int_equal(check_file(file), START_TIME);
}

static void add_row(struct file *file, struct bundle *bundle, uint64_t *seed, uint64_t time,
		    const struct task *task)
{
	/* A rare cell needs more than a byte. */
	const bool is_wide = !random_below(seed, 300);
	const struct rs_switch switched = { task->tid, is_wide ? -1 : 120, is_wide ? 0x100 : 1 };
	const struct rs_waking waking = { task->tid, is_wide ? 300 : 3, is_wide ? 39 : 20, 0 };
	struct item item = { .time = time, .body = text_of(task->name), .target_tid = task->tid };

	if (random_below(seed, 2)) {
		bundle_add_switch(bundle, time, task, &switched);
		item.kind = ITEM_SWITCH;
		item.prio = switched.next_prio;
		item.prev_state = switched.prev_state;
	} else {
		bundle_add_waking(bundle, time, task, &waking);
		item.kind = ITEM_WAKING;
		item.prio = waking.prio_less_100 + 100;
		item.target_cpu = waking.cpu;
	}
	expect(file, item);
}

static void check_bundles(uint64_t seed, uint32_t task_count)
{
	struct bundle *bundle = bundle_new(0);
	struct file *file = new_file();
	uint64_t time = START_TIME;
	struct tasks tasks;

	tasks_init(&tasks, 0);
	for (int i = 0; i < EVENTS; i++) {
		struct task *task = tasks_get(&tasks, random_below(&seed, task_count) * 37);
		char name[RS_COMM_SIZE] = { 0 };

		snprintf(name, sizeof(name), "task %u", task->tid);
		if (!task->name_size)
			tasks_rename(&tasks, task, name);
		if (bundle_is_full(bundle) || !random_below(&seed, 2000))
			bundle_write(bundle, &file->output);
		time += random_next(&seed) >> (32 + random_below(&seed, 32));
		if (random_below(&seed, 4)) {
			add_row(file, bundle, &seed, time, task);
			continue;
		}
		bundle_end_message(bundle, bundle_begin_message(bundle, time, task->tid,
								FTRACE_EVENT_SOFTIRQ_RAISE));
		expect(file, (struct item){ .kind = ITEM_FTRACE, .time = time, .tid = task->tid });
	}
	bundle_write(bundle, &file->output);
	check_file(file);
	tasks_destroy(&tasks);
	free(bundle);
}

static void a_bundle_keeps_every_cell_however_many_tasks_it_has(void **state)
{
	for (uint32_t task_count = 1; task_count < 5000; task_count *= 4)
		check_bundles(task_count, task_count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_packet_keeps_its_time),
		cmocka_unit_test(a_bundle_keeps_every_cell_however_many_tasks_it_has),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
