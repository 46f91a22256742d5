// SPDX-License-Identifier: MIT
/* A request is all the marker slices of one flow, or else one slice. */
#include <stdlib.h>

#include "reports/report.h"

#define MAX_KEPT 10000
#define MAX_THREADS_COUNTED 16

struct request {
	const char *name; /* of its first slice */
	uint64_t flow;
	bool is_cut;
	uint64_t start;
	uint64_t end;
	uint64_t spent[THREAD_STATES];
	const struct thread *threads[MAX_THREADS_COUNTED];
	size_t thread_count;
	/* An arrow leads on when a slice begins, and the slices before it can end later. */
	uint64_t last_start; /* 0 until its last slice has ended */
};

struct requests {
	const struct timeline *timeline;
	size_t sweep_at;
	struct map names;
	struct map flows;
	struct table table;
};

static const struct column columns[] = {
	{ "at s", "ts", AS_TIME },
	{ "total ms", "total_ns", AS_MS },
	{ "running ms", "running_ns", AS_MS },
	{ "runnable ms", "runnable_ns", AS_MS },
	{ "blocked ms", "blocked_ns", AS_MS },
	{ "I/O ms", "io_ns", AS_MS },
	{ "other ms", "other_ns", AS_MS },
	{ "threads", "threads", AS_ID },
	{ "flow", "flow", AS_ID },
	{ NULL, "cut", AS_FLAG },
	{ "request", "name", AS_TEXT },
};

static void add_slice(struct requests *requests, struct request *request, const struct slice *slice)
{
	size_t known = 0;

	if (!request->name || slice->start < request->start) {
		request->name =
			tallies_get(&requests->names, slice->te.name.text, text_of(""))->name;
		request->start = slice->start;
	}
	request->end = MAX(request->end, slice->start + slice->duration);
	request->is_cut |= track_event_has(&slice->te, STR_CUT);
	for (enum thread_state state = 0; !slice->is_inside_own_flow && state < THREAD_STATES;
	     state++)
		request->spent[state] += slice->spent[state];
	while (known < request->thread_count && request->threads[known] != slice->thread)
		known++;
	if (slice->thread && known == request->thread_count && known < MAX_THREADS_COUNTED)
		request->threads[request->thread_count++] = slice->thread;
}

static void finish(struct requests *requests, const struct request *request)
{
	const uint64_t *spent = request->spent, total = request->end - request->start;
	const uint64_t blocked = spent[STATE_ASLEEP] + spent[STATE_ON_FUTEX];
	const uint64_t known = spent[STATE_RUNNING] + spent[STATE_READY] + blocked +
			       spent[STATE_IN_IO];

	table_add(&requests->table, N(request->start), N(total), N(spent[STATE_RUNNING]),
		  N(spent[STATE_READY]), N(blocked), N(spent[STATE_IN_IO]),
		  N(total - MIN(known, total)), N(request->thread_count), N(request->flow),
		  N(request->is_cut), T(request->name));
	if (requests->table.row_count == 2 * (size_t)MAX_KEPT)
		table_rank(&requests->table, "total_ns", MAX_KEPT);
}

static uint64_t key_of(uint64_t flow)
{
	return flow ? flow : UINT64_MAX;
}

/* Finishes the flows that have had their last slice, and have none open. */
static void sweep(struct requests *requests)
{
	struct map old = requests->flows;

	map_init(&requests->flows);
	map_for_each(&requests->timeline->reader.unpacker.tracks, entry) {
		const struct track *track = entry->pointer;

		for (size_t i = 0; i < MIN(track->depth, track->room); i++)
			if (track->open[i].is_in_flow &&
			    map_find(&old, key_of(track->open[i].flow))->key)
				map_insert(&requests->flows, key_of(track->open[i].flow));
	}
	map_for_each(&old, entry) {
		struct request *request = entry->pointer;

		if (!request->last_start || map_find(&requests->flows, entry->key)->key) {
			map_insert(&requests->flows, entry->key)->pointer = request;
		} else {
			finish(requests, request);
			free(request);
		}
	}
	map_destroy(&old);
	requests->sweep_at = MAX(2 * requests->flows.count, MAX_KEPT);
}

static void take_slice(void *context, const struct slice *slice)
{
	const struct track_event *te = &slice->te;
	struct requests *requests = context;
	struct request alone = { 0 }, *request = &alone;

	if (slice->kind != SLICE_MARKER ||
	    (!te->has_flow && (slice->is_inside_flow || te->type != TE_SLICE_BEGIN)))
		return;
	if (te->has_flow) {
		request = map_get(&requests->flows, key_of(te->flow), sizeof(*request));
		if (request->last_start && slice->start > request->last_start) {
			finish(requests, request);
			*request = alone;
		}
		request->flow = te->flow;
		if (te->ends_flow)
			request->last_start = slice->start;
	}
	add_slice(requests, request, slice);
	if (request == &alone)
		finish(requests, request);
	else if (requests->flows.count >= requests->sweep_at)
		sweep(requests);
}

int report_requests(struct report *report)
{
	struct requests requests = { .timeline = &report->timeline,
				     .sweep_at = MAX_KEPT,
				     .table = TABLE(columns) };

	map_init(&requests.flows);
	report_observe(report, (struct observer){ .slice = take_slice, .context = &requests });
	map_for_each(&requests.flows, entry)
		finish(&requests, entry->pointer);
	table_rank(&requests.table, "total_ns", MAX_KEPT);
	page_table(&report->page, NULL, NULL, &requests.table);
	map_destroy_and_free(&requests.flows);
	tallies_destroy(&requests.names);
	return 0;
}
