// SPDX-License-Identifier: MIT
/* Interrupts, disk requests, system calls and locks: slices, added up by two names. */
#include "reports/report.h"

#define FUTEX_COMMAND 0x7f

struct sums {
	struct map first;
	struct map second;
	bool has_wait_stacks;
};

static void gather(struct report *report, struct sums *sums,
		   void (*take)(void *sums, const struct slice *slice))
{
	*sums = (struct sums){ .has_wait_stacks =
				       timeline_metadata(&report->timeline)->info.stack_kinds &
				       1u << RS_STACK_OFFCPU };
	report_observe(report, (struct observer){ .slice = take, .context = sums });
}

static int release(struct sums *sums)
{
	tallies_destroy(&sums->first);
	tallies_destroy(&sums->second);
	return 0;
}

static struct tally *add(struct map *tallies, struct text name, struct text detail,
			 const struct slice *slice)
{
	struct tally *tally = tallies_get(tallies, name, detail);

	tally_add(tally, slice->duration, slice->start);
	return tally;
}

/* The columns are the tally's, then its two sums, then its two names. */
static void print(struct report *report, const char *key, const struct map *tallies,
		  struct table table)
{
	for_each_tally(tallies, tally)
		table_add(&table, TALLY_CELLS(tally), N(tally->sums[0]), N(tally->sums[1]),
			  T(tally->detail), T(tally->name));
	table_rank(&table, "total_ns", SIZE_MAX);
	page_table(&report->page, key, NULL, &table);
}

#define UNUSED                       \
	{                            \
		NULL, NULL, AS_COUNT \
	}

static void take_irq(void *context, const struct slice *slice)
{
	struct sums *sums = context;

	if (slice->kind == SLICE_IRQ || slice->kind == SLICE_SOFTIRQ)
		add(&sums->first, slice->te.name.text,
		    text_of(slice->kind == SLICE_IRQ ? "hard" : "soft"), slice);
}

int report_irq(struct report *report)
{
	static const struct column columns[] = { TALLY_COLUMNS,
						 UNUSED,
						 UNUSED,
						 { "kind", "kind", AS_TEXT },
						 { "name", "name", AS_TEXT } };
	struct sums sums;

	gather(report, &sums, take_irq);
	print(report, NULL, &sums.first, TABLE(columns));
	return release(&sums);
}

struct text disk_of(const struct slice *request)
{
	const char *name = request->track->name, *space = strrchr(name, ' ');

	return (struct text){ name, space ? (size_t)(space - name) : strlen(name) };
}

static void take_request(void *context, const struct slice *slice)
{
	struct sums *sums = context;
	struct tally *tallies[2];

	if (slice->kind != SLICE_REQUEST)
		return;
	tallies[0] = tallies_get(&sums->first, disk_of(slice), slice->te.name.text);
	tally_spread(tallies[0], slice->duration, slice->start);
	tallies[1] = add(&sums->second, slice_text(slice, STR_THREAD), slice->te.name.text, slice);
	for (size_t i = 0; i < ARRAY_SIZE(tallies); i++) {
		tallies[i]->sums[0] += (uint64_t)slice_number(slice, STR_BYTES);
		tallies[i]->sums[1] += (uint64_t)slice_number(slice, STR_QUEUED_NS);
	}
}

int report_block(struct report *report)
{
#define REQUEST_COLUMNS                                                                     \
	TALLY_COLUMNS, { "bytes", "bytes", AS_COUNT }, { "queued ms", "queued_ns", AS_MS }, \
	{                                                                                   \
		"op", "op", AS_TEXT                                                         \
	}
	static const struct column disks[] = { REQUEST_COLUMNS, { "disk", "disk", AS_TEXT } };
	static const struct column threads[] = { REQUEST_COLUMNS, { "thread", "thread", AS_TEXT } };
	struct sums sums;

	gather(report, &sums, take_request);
	print(report, "disks", &sums.first, TABLE(disks));
	print(report, "threads", &sums.second, TABLE(threads));
	page_histograms(&report->page, "histograms", &sums.first, "Latency", true);
	return release(&sums);
}

/* Whether what it returns is a number of bytes. */
static bool moves_data(struct text call)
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

static void count_call(struct tally *tally, const struct slice *slice)
{
	const int64_t result = slice_number(slice, STR_RET);

	tally->sums[0] += track_event_has(&slice->te, STR_ERRNO);
	if (result > 0 && moves_data(slice->te.name.text))
		tally->sums[1] += (uint64_t)result;
}

static void take_call(void *context, const struct slice *slice)
{
	const struct text path = slice_text(slice, STR_PATH);
	struct sums *sums = context;

	if (slice->kind != SLICE_SYSCALL)
		return;
	count_call(add(&sums->first, slice->te.name.text, text_of(""), slice), slice);
	if (path.size)
		count_call(add(&sums->second, path, slice->te.name.text, slice), slice);
}

int report_syscalls(struct report *report)
{
#define CALL_COLUMNS                                     \
	TALLY_COLUMNS, { "errors", "errors", AS_COUNT }, \
	{                                                \
		"bytes", "bytes", AS_COUNT               \
	}
	static const struct column calls[] = { CALL_COLUMNS, UNUSED, { "call", "name", AS_TEXT } };
	static const struct column files[] = { CALL_COLUMNS,
					       { "call", "name", AS_TEXT },
					       { "file", "path", AS_TEXT } };
	struct sums sums;

	gather(report, &sums, take_call);
	print(report, "calls", &sums.first, TABLE(calls));
	print(report, "files", &sums.second, TABLE(files));
	return release(&sums);
}

/* The innermost function that is the program's own, and not its runtime's. */
static const char *own_caller(const struct callstack *stack)
{
	static const char *const runtimes[] = { "*/libc[.-]*", "*/libpthread*", "*/libstdc++*",
						"*/libc++*",   "*/ld-*",	KERNEL_IMAGE,
						NULL };
	static const char *const linked_in[] = { "__*",	  "*pthread_*", "*futex*", "lll_*",
						 "sem_*", "std::*",	"_ZNSt*",  NULL };

	for (size_t i = stack->count; i--;) {
		const struct frame *frame = stack->frames[i];

		for (size_t level = frame_depth(frame);
		     !matches_any(frame->image->path, runtimes) && level--;)
			if (!matches_any(frame_function(frame, level), linked_in))
				return frame_function(frame, level);
	}
	return FRAME_UNKNOWN;
}

static bool is_futex_wait(const struct slice *slice)
{
	/* WAIT, LOCK_PI, WAIT_BITSET, WAIT_REQUEUE_PI and LOCK_PI2. */
	const uint32_t waiting_commands = 1u << 0 | 1u << 6 | 1u << 9 | 1u << 11 | 1u << 13;
	const int64_t command = slice_number(slice, STR_ARG1) & FUTEX_COMMAND;
	const struct text name = slice->te.name.text;

	if (text_is(name, "sys_futex") || text_is(name, "sys_futex_time64"))
		return command < 32 && waiting_commands >> command & 1;
	return text_starts_with(name, "sys_futex_wait");
}

static bool sleeps_on_futex(const struct callstack *stack)
{
	for (size_t i = stack->count; i-- && frame_is_kernel(stack->frames[i]);)
		if (strstr(stack->frames[i]->name, "futex"))
			return true;
	return false;
}

static void take_lock(void *context, const struct slice *slice)
{
	const struct callstack *stack = track_event_find(&slice->te, STR_STACK)->stack;
	struct sums *sums = context;

	if (slice->kind == SLICE_LOCK)
		add(&sums->first, slice_text(slice, STR_CALLER), slice_text(slice, STR_KIND),
		    slice);
	else if (slice->kind == SLICE_WAIT && stack && sleeps_on_futex(stack))
		add(&sums->second, text_of(own_caller(stack)), text_of(thread_name(slice->thread)),
		    slice);
	else if (slice->kind == SLICE_SYSCALL && !sums->has_wait_stacks && is_futex_wait(slice))
		add(&sums->second, text_of(FRAME_UNKNOWN), text_of(thread_name(slice->thread)),
		    slice);
}

int report_locks(struct report *report)
{
	static const struct column kernel[] = { TALLY_COLUMNS,
						UNUSED,
						UNUSED,
						{ "kernel lock", "kind", AS_TEXT },
						{ "caller", "caller", AS_TEXT } };
	static const struct column futexes[] = { TALLY_COLUMNS,
						 UNUSED,
						 UNUSED,
						 { "on a futex", "thread", AS_TEXT },
						 { "caller", "caller", AS_TEXT } };
	struct sums sums;

	gather(report, &sums, take_lock);
	print(report, "kernel", &sums.first, TABLE(kernel));
	print(report, "futexes", &sums.second, TABLE(futexes));
	if (sums.second.count && !sums.has_wait_stacks)
		page_line(&report->page,
			  "To name the callers of futexes, record with --stacks offcpu.");
	return release(&sums);
}
