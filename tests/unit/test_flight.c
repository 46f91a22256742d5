// SPDX-License-Identifier: MIT
/* Sources, the capture and the flight recorder together, on a fake ring. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "capture/window.h"
#include "fake_ring.h"

/*
 * The ring's records and the source's markers are each this many ns apart, and never coincide.
 * All times are so soon after boot that every round's horizon is past them.
 */
#define PERIOD 10
#define MARKER_OFFSET 5

/* A source of markers, whose text is their number. It uses one buffer for all, as a source may. */
struct marker_source {
	uint32_t due; /* how many the test has made so far */
	uint32_t collected;
	uint32_t taken;
	uint64_t offset;
	struct rs_marker fields;
	char text[16];
};

static uint64_t marker_time(uint32_t number)
{
	return (uint64_t)number * PERIOD + MARKER_OFFSET;
}

static bool always(const struct capture_config *config)
{
	return true;
}

static bool never(const struct capture_config *config)
{
	return false;
}

static int markers_open(void *state, const struct source_setup *setup)
{
	return 0;
}

static void markers_close(void *state)
{
}

static void markers_collect(void *state, uint64_t now)
{
	struct marker_source *source = state;

	source->collected = source->due;
}

static uint64_t markers_next_time(const void *state)
{
	const struct marker_source *source = state;

	if (source->taken == source->collected)
		return UINT64_MAX;
	return marker_time(source->taken) + source->offset;
}

static void markers_take(void *state, struct event *event)
{
	struct marker_source *source = state;

	source->fields.tgid = source->taken;
	event->type = RS_MARKER;
	event->fields = &source->fields;
	event->text = source->text;
	event->text_size = (uint32_t)snprintf(source->text, sizeof(source->text), "%u",
					      source->taken);
	source->taken++;
}

static const struct source_ops marker_ops = {
	.state_size = sizeof(struct marker_source),
	.is_wanted = always,
	.open = markers_open,
	.close = markers_close,
	.collect = markers_collect,
	.next_time = markers_next_time,
	.take = markers_take,
};

/* A flight recorder of the smallest size, on one CPU and one source. */
struct recorder {
	struct capture capture;
	struct flight flight;
	struct ring ring;
	struct rs_cursor head;
	struct rs_cpu_state cpu_state;
	const uint8_t *ring_data;
	struct marker_source *markers;
};

static int set_up(void **state)
{
	const struct source_ops *const list[] = { &marker_ops, NULL };
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));
	struct capture *capture = &recorder->capture;

	ring_init(&recorder->ring, 0, 0);
	recorder->ring.decoder.keeper = &capture->keeper;
	recorder->ring_data = recorder->ring.data;
	capture->device = (struct device){
		.cpu_limit = 1,
		.heads = &recorder->head,
		.rings = &recorder->ring_data,
	};
	capture->decoders = &recorder->ring.decoder;
	capture->states = &recorder->cpu_state;
	merge_init(&capture->merge, 1, 0);
	assert_int_equal(sources_open(&capture->sources, list, &(struct source_setup){ 0 }), 0);
	recorder->markers = capture->sources.open[0].state;
	flight_init(&recorder->flight, capture, MIN_FLIGHT_SIZE, rs_events_none());
	*state = recorder;
	return 0;
}

static int tear_down(void **state)
{
	struct recorder *recorder = *state;

	flight_destroy(&recorder->flight);
	sources_close(&recorder->capture.sources);
	merge_destroy(&recorder->capture.merge);
	free(recorder->ring.data);
	free(recorder);
	return 0;
}

/* Adds so many records and markers, and takes them all in one round. */
static void run_round(struct recorder *recorder, uint32_t records, uint32_t text_size,
		      uint32_t markers)
{
	struct capture *capture = &recorder->capture;

	for (uint32_t i = 0; i < records; i++)
		ring_add_record(&recorder->ring, PERIOD, text_size);
	recorder->head.position = recorder->ring.head;
	recorder->markers->due += markers;

	assert_int_equal(capture_collect(capture), 0);
	for (size_t count; (count = capture_take(capture));) {
		for (size_t i = 0; i < count; i++)
			flight_take(&recorder->flight, &capture->batch[i], capture->origin);
		assert_in_range(recorder->flight.journal_size, 0, MIN_FLIGHT_SIZE / 2);
	}
	flight_trim(&recorder->flight);
}

static void check_marker(const struct event *event, uint32_t number)
{
	const struct rs_marker *fields = event->fields;
	char text[16];

	snprintf(text, sizeof(text), "%u", number);
	assert_int_equal(event->type, RS_MARKER);
	assert_int_equal(event->time, marker_time(number));
	assert_int_equal(fields->tgid, number);
	assert_true(text_is((struct text){ event->text, event->text_size }, text));
	assert_true(event->is_synthetic);
}

/* Checks that the window has every record and marker from its start to @end, in order. */
static void check_window(struct recorder *recorder, uint64_t end)
{
	const uint64_t start = recorder->flight.window_start;
	uint32_t record = (uint32_t)MIN(recorder->ring.written, start / PERIOD);
	uint32_t marker = (uint32_t)((start + MARKER_OFFSET) / PERIOD);
	const struct event *event;
	uint64_t last_time = start;
	struct window window;

	window_open(&window, &recorder->flight, end);
	while ((event = window_next(&window))) {
		if (event->time <= start || event->type == RS_CPU_STATE)
			continue;
		assert_in_range(event->time, last_time + 1, end);
		last_time = event->time;
		if (event->type == RS_IRQ_ENTRY)
			assert_int_equal(irq_number(event), record++);
		else
			check_marker(event, marker++);
	}
	window_close(&window);
	assert_int_equal(record, MIN(recorder->ring.written, end / PERIOD));
	assert_int_equal(marker, MIN(recorder->markers->due, (end + MARKER_OFFSET) / PERIOD));
}

static void a_window_has_a_sources_events_among_the_rings(void **state)
{
	struct recorder *recorder = *state;

	for (int round = 0; round < 3; round++)
		run_round(recorder, 300, 4, 300);
	assert_int_equal(recorder->flight.window_start, 0);
	check_window(recorder, recorder->ring.time);
	check_window(recorder, recorder->ring.time / 2);
}

static void skimming_loses_none_of_them(void **state)
{
	struct recorder *recorder = *state;

	recorder->capture.keeper.skims = true;
	a_window_has_a_sources_events_among_the_rings(state);
	assert_true(recorder->ring.decoder.decoded < recorder->ring.written);
}

/* The records are so large that the blocks run out long before the journal does. */
static void they_leave_with_the_blocks_of_their_time(void **state)
{
	struct recorder *recorder = *state;
	const struct flight *flight = &recorder->flight;

	while (flight->kept < 3 * flight->capacity)
		run_round(recorder, 20, 1000, 20);
	assert_true(flight->window_start > recorder->ring.time / 2);
	assert_int_equal(flight->journal->event.time, flight->window_start + MARKER_OFFSET);
	check_window(recorder, recorder->ring.time);
}

static void a_flood_shortens_the_window_within_the_bound(void **state)
{
	enum { FLOOD = 20000 };
	struct recorder *recorder = *state;

	run_round(recorder, 100, 4, FLOOD);
	assert_in_range(recorder->flight.window_start, marker_time(FLOOD / 2),
			marker_time(FLOOD - 500));
	check_window(recorder, marker_time(FLOOD));
}

static void wanted_sources_are_merged_by_time(void **state)
{
	const struct source_ops unwanted = { .is_wanted = never };
	const struct source_ops *const list[] = { &marker_ops, &unwanted, &marker_ops, NULL };
	/* The first event is too late for its own time, 5. */
	const uint64_t not_before = 6, times[] = { 6, 7, 15, 17, 27 };
	struct marker_source *first, *second;
	struct sources sources = { 0 };
	struct event event;

	assert_int_equal(sources_open(&sources, list, &(struct source_setup){ 0 }), 0);
	assert_int_equal(sources.count, 2);
	first = sources.open[0].state;
	second = sources.open[1].state;
	first->due = 3;
	first->offset = 2;
	second->due = 2;

	sources_collect(&sources, 0);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		sources_take(&sources, not_before, &event);
		assert_int_equal(event.time, times[i]);
	}
	assert_int_equal(sources_next_time(&sources), UINT64_MAX);
	sources_close(&sources);
}

#define with_recorder(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_recorder(a_window_has_a_sources_events_among_the_rings),
		with_recorder(skimming_loses_none_of_them),
		with_recorder(they_leave_with_the_blocks_of_their_time),
		with_recorder(a_flood_shortens_the_window_within_the_bound),
		cmocka_unit_test(wanted_sources_are_merged_by_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
