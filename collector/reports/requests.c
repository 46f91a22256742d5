// SPDX-License-Identifier: MIT
/*
 * Reports where a program's slowest requests spent their time. A request is all the marker slices
 * of one flow, or else one marker slice that is in no flow.
 *
 * Nothing tells that a flow without a last slice is over, so all of those must be kept. If they
 * are too many, the trace is replayed several times, and each replay follows a share of the flows.
 */
#include <stdlib.h>

#include "analysis/slices.h"
#include "reports/kinds.h"

#define MAX_REQUESTS ((size_t)10000)
#define MAX_FLOWS ((size_t)100000) /* in memory at once */
#define MAX_THREADS_COUNTED 16

struct request {
	char *name; /* of its first slice */
	uint64_t flow;
	bool is_cut;
	uint64_t start;
	uint64_t end;
	uint64_t state_ns
		[THREAD_STATES]; /* summed over the threads, while they were in its slices */
	const struct thread *threads[MAX_THREADS_COUNTED];
	size_t thread_count;
	/*
	 * The start of the slice that terminates the flow, or 0 until that slice has ended. The
	 * request is not over even then, since a slice that began earlier may still be open.
	 */
	uint64_t last_start;
};

struct requests {
	const struct timeline *timeline;
	/* This replay's share: the flows whose flow_hash() is from the first to the last. */
	uint64_t first_hash, last_hash;
	struct map flows; /* the unfinished struct request, by flow_key() */
	size_t sweep_at; /* When ->flows has this many, sweep() runs. */
	struct table table; /* the finished requests */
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

static void add_thread(struct request *request, const struct thread *thread)
{
	for (size_t i = 0; i < request->thread_count; i++)
		if (request->threads[i] == thread)
			return;
	if (request->thread_count < MAX_THREADS_COUNTED)
		request->threads[request->thread_count++] = thread;
}

static void add_slice(struct request *request, const struct slice *slice)
{
	if (!request->name || slice->start < request->start) {
		const struct text name = text_first(slice->te.name.text, MAX_KEY_SIZE);

		free(request->name);
		request->name = xasprintf("%.*s", (int)name.size, name.start);
		request->start = slice->start;
	}
	request->end = MAX(request->end, slice->start + slice->duration);
	if (track_event_has(&slice->te, STR_CUT))
		request->is_cut = true;
	if (slice->thread)
		add_thread(request, slice->thread);
	/* An enclosing slice of the same request accounts for this time already. */
	if (slice->is_inside_own_flow)
		return;
	for (enum thread_state state = 0; state < THREAD_STATES; state++)
		request->state_ns[state] += slice->state_ns[state];
}

static void keep_slowest(struct table *table)
{
	table_sort(table, "total_ns");
	table_truncate(table, MAX_REQUESTS);
}

/* Gives a finished request its row, and clears it. */
static void add_row(struct requests *requests, struct request *request)
{
	const uint64_t *ns = request->state_ns;
	const uint64_t total = request->end - request->start;
	const uint64_t blocked = ns[STATE_SLEEPING] + ns[STATE_ON_FUTEX];
	const uint64_t known = ns[STATE_RUNNING] + ns[STATE_RUNNABLE] + blocked +
			       ns[STATE_UNINTERRUPTIBLE];
	/* Threads that work in parallel can account for more than the total. */
	const uint64_t other = total - MIN(known, total);

	table_add(&requests->table, NUMBER(request->start), NUMBER(total),
		  NUMBER(ns[STATE_RUNNING]), NUMBER(ns[STATE_RUNNABLE]), NUMBER(blocked),
		  NUMBER(ns[STATE_UNINTERRUPTIBLE]), NUMBER(other), NUMBER(request->thread_count),
		  NUMBER(request->flow), NUMBER(request->is_cut), TEXT(request->name));
	if (requests->table.row_count == 2 * MAX_REQUESTS)
		keep_slowest(&requests->table);
	free(request->name);
	*request = (struct request){ 0 };
}

/* No two flows have the same hash. That of 0, which also stands for no flow, is 0. */
static uint64_t flow_hash(uint64_t flow)
{
	return flow * HASH_MULTIPLIER;
}

static bool is_in_share(const struct requests *requests, uint64_t flow)
{
	return flow_hash(flow) >= requests->first_hash && flow_hash(flow) <= requests->last_hash;
}

/* Leaves an eighth of the share to a later replay, with the rows that it has had so far. */
static void narrow_share(struct requests *requests)
{
	const int flow_column = table_column(&requests->table, "flow");
	struct table old = requests->table;

	requests->last_hash -= (requests->last_hash - requests->first_hash) / 8;
	requests->table = TABLE(columns);
	for (size_t i = 0; i < old.row_count; i++) {
		const union cell *row = table_row(&old, i);

		if (flow_hash(row[flow_column].number) <= requests->last_hash)
			table_add_row(&requests->table, row, old.column_count);
	}
	table_destroy(&old);
}

/* A flow's id may be 0, but a map's key may not. */
static uint64_t flow_key(uint64_t flow)
{
	if (!flow)
		return UINT64_MAX;
	return flow;
}

/* Inserts into @flows the key of each flow that has a slice open on some track. */
static void find_open_flows(const struct timeline *timeline, struct map *flows)
{
	map_for_each(&timeline->reader.unpacker.tracks, entry) {
		const struct track *track = entry->pointer;

		for (size_t i = 0; i < open_slice_count(track); i++)
			if (track->open[i].is_in_flow)
				map_insert(flows, flow_key(track->open[i].flow));
	}
}

/* Finishes the terminated flows that have no slice open, and forgets those outside the share. */
static void sweep(struct requests *requests)
{
	struct map old = requests->flows, open;

	map_init(&open);
	find_open_flows(requests->timeline, &open);
	map_init(&requests->flows);
	map_for_each(&old, entry) {
		struct request *request = entry->pointer;

		if (!is_in_share(requests, request->flow)) {
			free(request->name);
			free(request);
		} else if (request->last_start && !map_find(&open, entry->key)->key) {
			add_row(requests, request);
			free(request);
		} else {
			map_insert(&requests->flows, entry->key)->pointer = request;
		}
	}
	map_destroy(&old);
	map_destroy(&open);
}

static void bound_flows(struct requests *requests)
{
	sweep(requests);
	while (requests->flows.count > MAX_FLOWS / 8 * 7) {
		narrow_share(requests);
		sweep(requests);
	}
	requests->sweep_at = MIN(MAX(2 * requests->flows.count, MAX_REQUESTS), MAX_FLOWS);
}

static void take_flow_slice(struct requests *requests, const struct slice *slice)
{
	struct request *request = map_get(&requests->flows, flow_key(slice->te.flow),
					  sizeof(*request));

	/* A slice that begins after the terminating one reuses the id for a new request. */
	if (request->last_start && slice->start > request->last_start)
		add_row(requests, request);
	request->flow = slice->te.flow;
	if (slice->te.ends_flow)
		request->last_start = slice->start;
	add_slice(request, slice);
	if (requests->flows.count >= requests->sweep_at)
		bound_flows(requests);
}

static void take_slice(void *requests, const struct slice *slice)
{
	if (slice->kind != SLICE_MARKER)
		return;
	if (slice->te.has_flow) {
		if (is_in_share(requests, slice->te.flow))
			take_flow_slice(requests, slice);
	} else if (!slice->is_inside_flow && slice->te.type == TE_SLICE_BEGIN &&
		   is_in_share(requests, 0)) {
		struct request request = { 0 };

		add_slice(&request, slice);
		add_row(requests, &request);
	}
}

/* Follows the flows from @first_hash on, or as many of them as fit. */
static void replay(struct requests *requests, struct timeline *timeline, uint64_t first_hash)
{
	requests->first_hash = first_hash;
	requests->last_hash = UINT64_MAX;
	requests->sweep_at = MAX_REQUESTS;
	map_init(&requests->flows);
	timeline_run(timeline, &(struct observer){ .slice = take_slice, .context = requests });
	map_for_each(&requests->flows, entry)
		add_row(requests, entry->pointer);
	map_destroy_and_free(&requests->flows);
}

int report_requests(struct report *report, struct timeline *timeline,
		    const struct report_options *options)
{
	struct requests requests = { .timeline = timeline, .table = TABLE(columns) };

	replay(&requests, timeline, 0);
	while (requests.last_hash != UINT64_MAX) {
		timeline_rewind(timeline);
		replay(&requests, timeline, requests.last_hash + 1);
	}
	keep_slowest(&requests.table);
	report_add_table(report, NULL, &requests.table, NULL);
	return 0;
}
