// SPDX-License-Identifier: MIT
/* A file of any bytes, through the reader to a report, `print` or a copy. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/report_output.h"
#include "edit/window.h"
#include "fuzz.h"
#include "reports/kinds.h"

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
		assert(!copier_finish(&copier, (struct trailer){ 0 }, &source, 1));
	}
	timeline_close(&source.timeline);
	close(fd);
}

/* This skips report_make(), so that a file need not list the events that the report needs. */
static void show_report(const char *path, const struct report_kind *kind, bool is_json)
{
	const struct report_options options = { .path = path, .stack_kind = ANY_STACK_KIND };
	struct report report = { 0 };
	struct timeline timeline;

	if (!timeline_open(&timeline, path) && !kind->make(&report, &timeline, &options)) {
		if (is_json)
			report_print_json(&report);
		else
			report_print_text(&report, 5, timeline_metadata(&timeline)->start);
	}
	timeline_close(&timeline);
	report_destroy(&report);
}

static void print(char *path, bool is_json)
{
	char *argv[] = { "print", path, is_json ? "--json" : NULL, NULL };

	optind = 0; /* This makes getopt start afresh. */
	print_command.run(is_json ? 3 : 2, argv);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Each report has one chance, and printing and copying have two each. */
	const size_t choice = text_hash((struct text){ (const char *)data, size }, 0) %
			      (REPORT_KINDS + 4);
	const int fd = memfd_create("trace", 0);
	const bool is_json = size % 2;
	char path[32];

	assert(write(fd, data, size) == (ssize_t)size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (choice < REPORT_KINDS)
		show_report(path, &report_kinds[choice], is_json);
	else if (choice < REPORT_KINDS + 2)
		print(path, is_json);
	else
		copy(path);
	close(fd);
	return 0;
}
