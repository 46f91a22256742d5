// SPDX-License-Identifier: MIT
/* A file of any bytes, through the reader to a report, a listing or a copy. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "edit/window.h"
#include "fuzz.h"
#include "reports/listing.h"

static void copy(const char *path)
{
	const int fd = open("/dev/null", O_WRONLY);
	struct source source = { 0 };
	struct trace_info info;
	struct copier copier;

	if (!timeline_open(&source.timeline, path)) {
		const struct trace_metadata *metadata = timeline_metadata(&source.timeline);

		info = metadata->info;
		info.cpu_limit = source.timeline.cpu_limit;
		source.timeline.scope.from = metadata->start +
					     (metadata->end - metadata->start) / 3;
		source.timeline.scope.to = metadata->end - (metadata->end - metadata->start) / 3;
		copier_init(&copier, fd, &info);
		copy_window(&copier, &source);
		assert(!copier_finish(&copier, &(struct trailer){ 0 }, &source, 1));
	}
	timeline_close(&source.timeline);
	close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int (*const reports[])(struct report * report) = {
		report_summary, report_cpus,	 report_wakeup, report_irq,
		report_block,	report_syscalls, report_locks,	report_memory,
		report_probes,	report_requests, report_stacks,
	};
	const size_t choice = text_hash((struct text){ (const char *)data, size }, 0) %
			      (ARRAY_SIZE(reports) + 4);
	struct report report = { .page = { .is_json = size % 2, .top = 5 },
				 .path = "",
				 .stack_kind = -1 };
	const int fd = memfd_create("trace", 0);
	char path[32];

	assert(write(fd, data, size) == (ssize_t)size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (choice > ARRAY_SIZE(reports) + 1) {
		copy(path);
	} else {
		if (timeline_open(&report.timeline, path))
			;
		else if (choice < ARRAY_SIZE(reports))
			reports[choice](&report);
		else
			listing_print(&(struct listing){ .timeline = &report.timeline,
							 .is_json = size % 2 });
		timeline_close(&report.timeline);
	}
	close(fd);
	return 0;
}
