// SPDX-License-Identifier: MIT
/* Reports system calls: their time, errors and bytes, by name and by file. */
#include "model/syscalls.h"
#include "reports/kinds.h"

enum { SUM_ERRORS, SUM_BYTES };

struct syscalls {
	struct aggregation calls; /* by name */
	struct aggregation files; /* by path and call */
};

/* Returns whether the result of @call, such as "sys_read", is a number of bytes. */
static bool returns_bytes(struct text call)
{
	static const char *const names[] = {
		"read",	    "write",	"readv",      "writev",	 "pread64",
		"pwrite64", "preadv",	"pwritev",    "preadv2", "pwritev2",
		"send",	    "sendto",	"sendmsg",    "recv",	 "recvfrom",
		"recvmsg",  "sendfile", "sendfile64", "splice",	 "copy_file_range",
	};

	text_skip(&call, strlen("sys_"));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (text_is(call, names[i]))
			return true;
	return false;
}

/*
 * A call that a signal interrupts is no error, since the kernel may well start it again. sigreturn
 * has no result, although other tracers' files and our first release's give it an errno.
 */
bool syscall_has_failed(const struct slice *call)
{
	if (track_event_has(&call->te, STR_SIGNAL))
		return true;
	return track_event_has(&call->te, STR_ERRNO) && !is_restart(slice_number(call, STR_RET)) &&
	       !text_is(call->te.name.text, "sys_rt_sigreturn") &&
	       !text_is(call->te.name.text, "sys_sigreturn");
}

static void add_call(struct stats *stats, const struct slice *call)
{
	const int64_t result = slice_number(call, STR_RET);

	stats_add(stats, call->duration, call->start);
	if (syscall_has_failed(call))
		stats->sums[SUM_ERRORS]++;
	if (result > 0 && returns_bytes(call->te.name.text))
		stats->sums[SUM_BYTES] += (uint64_t)result;
}

static void take_slice(void *context, const struct slice *slice)
{
	struct syscalls *syscalls = context;
	struct text path;

	if (slice->kind != SLICE_SYSCALL)
		return;
	add_call(aggregation_get(&syscalls->calls, slice->te.name.text, text_of("")), slice);
	path = slice_text(slice, STR_PATH);
	if (path.size)
		add_call(aggregation_get(&syscalls->files, path, slice->te.name.text), slice);
}

static void add_calls_table(struct report *report, const struct aggregation *calls)
{
	static const struct column columns[] = {
		STATS_COLUMNS,
		{ "errors", "errors", AS_COUNT },
		{ "bytes", "bytes", AS_COUNT },
		{ "call", "name", AS_TEXT },
	};
	struct table table = TABLE(columns);

	for (size_t i = 0; i < calls->count; i++) {
		const struct stats *stats = calls->stats[i];

		table_add(&table, STATS_CELLS(stats), NUMBER(stats->sums[SUM_ERRORS]),
			  NUMBER(stats->sums[SUM_BYTES]), TEXT(stats->name));
	}
	report_add_table(report, "calls", &table, "total_ns");
}

static void add_files_table(struct report *report, const struct aggregation *files)
{
	static const struct column columns[] = {
		STATS_COLUMNS,
		{ "errors", "errors", AS_COUNT },
		{ "bytes", "bytes", AS_COUNT },
		{ "call", "name", AS_TEXT },
		{ "file", "path", AS_TEXT },
	};
	struct table table = TABLE(columns);

	for (size_t i = 0; i < files->count; i++) {
		const struct stats *stats = files->stats[i];

		table_add(&table, STATS_CELLS(stats), NUMBER(stats->sums[SUM_ERRORS]),
			  NUMBER(stats->sums[SUM_BYTES]), TEXT(stats->detail), TEXT(stats->name));
	}
	report_add_table(report, "files", &table, "total_ns");
}

int report_syscalls(struct report *report, struct timeline *timeline,
		    const struct report_options *options)
{
	struct syscalls syscalls = { 0 };

	timeline_run(timeline, &(struct observer){ .slice = take_slice, .context = &syscalls });
	add_calls_table(report, &syscalls.calls);
	aggregation_destroy(&syscalls.calls);
	add_files_table(report, &syscalls.files);
	aggregation_destroy(&syscalls.files);
	return 0;
}
