// SPDX-License-Identifier: MIT
/* Words the line of progress and the summary of a recording. */
#include "record/summary.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "model/allocations.h"

/* The summary lists the losses of at most this many CPUs. */
#define MAX_CPUS_SHOWN 8

#define ERASE_LINE "\r\033[K"

bool stderr_is_ready(void)
{
	return poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, 0) > 0;
}

void erase_progress(void)
{
	fputs(ERASE_LINE, stderr);
}

/* The main thread may be holding the lock of stderr. */
void show_waiting(void)
{
	if (isatty(STDERR_FILENO) && stderr_is_ready())
		dprintf(STDERR_FILENO, ERASE_LINE
			"Recording has stopped. Waiting for the output; Ctrl-C twice gives up.\n");
}

void show_progress(uint64_t elapsed, const struct module_status *status, uint64_t bytes)
{
	const struct rs_cpu_count total = module_status_total(status);

	fprintf(stderr, ERASE_LINE "Recording for %s: %s events, %s lost, %s. Ctrl-C stops. ",
		format_duration(elapsed).text, format_count(total.recorded).text,
		format_count(total.lost).text, format_size(bytes).text);
}

static void explain_loss(FILE *to, const struct module_status *final)
{
	const char *separator = "";
	size_t shown = 0;

	fputs("Events were lost:", to);
	for (size_t i = 0; i < final->cpu_count; i++) {
		const struct rs_cpu_count *count = &final->cpus[i];

		if (!count->lost)
			continue;
		if (shown == MAX_CPUS_SHOWN) {
			fputs(" and more", to);
			break;
		}
		fprintf(to, "%s %s on CPU %u", separator, format_count(count->lost).text,
			count->cpu);
		separator = ";";
		shown++;
	}
	fprintf(to,
		". The trace marks the gaps.\n"
		"To lose none, raise --buffer from %s, choose fewer --events, or use a faster "
		"--output.\n",
		format_size(final->ring_size).text);
}

/* Says what was recorded but could not be shown in the trace. */
static void explain_omissions(FILE *to, const struct writer_totals *totals)
{
	if (totals->untracked_allocations)
		fprintf(to,
			"The \"Outstanding\" counters leave out %s allocations: they follow at most "
			"%s at once.\n",
			format_count(totals->untracked_allocations).text,
			format_count(MAX_TRACKED_ALLOCATIONS).text);
	if (totals->malformed_markers)
		fprintf(to,
			"Skipped %s malformed markers. Their form is shown by: ringside mark --help\n",
			format_count(totals->malformed_markers).text);
	if (totals->excess_markers)
		fprintf(to,
			"Skipped %s markers past a limit: %d nested slices in a thread, or %d tracks "
			"or open async slices in a process.\n",
			format_count(totals->excess_markers).text, MAX_MARKER_DEPTH,
			MAX_MARKER_NAMES);
	if (totals->missed_returns)
		fprintf(to,
			"Missed the returns of %s probed calls: they were jumped out of, or too many were "
			"open at once.\n",
			format_count(totals->missed_returns).text);
	if (totals->excess_counter_values)
		fprintf(to,
			"The counters leave out %s values: each --counter draws at most %d keys.\n",
			format_count(totals->excess_counter_values).text, MAX_COUNTER_KEYS);
	if (totals->lost_messages)
		fprintf(to,
			"The kernel overwrote %s messages of its log before they were read. Raise log_buf_len.\n",
			format_count(totals->lost_messages).text);
}

char *summarize(const struct module_status *final, uint64_t elapsed, const char *destination,
		const struct writer_totals *totals, uint64_t excess_lag)
{
	const struct rs_cpu_count total = module_status_total(final);
	char *text;
	size_t size;
	FILE *to = open_memstream(&text, &size);

	if (!to)
		out_of_memory();
	fprintf(to, "Recorded %s events in %s, and lost %s.\n", format_count(total.recorded).text,
		format_duration(elapsed).text, format_count(total.lost).text);
	if (total.lost)
		explain_loss(to, final);
	explain_omissions(to, totals);
	if (excess_lag)
		fprintf(to, "The disk was too slow for --sync: it was up to %s behind.\n",
			format_duration(excess_lag).text);
	fprintf(to, "Wrote %s to %s, using %s of CPU time.\n", format_size(totals->bytes).text,
		destination, format_duration(read_clock(CLOCK_PROCESS_CPUTIME_ID)).text);
	if (!totals->error)
		fputs("Open it at https://ui.perfetto.dev\n", to);
	else if (totals->bytes)
		fputs("The trace is cut short. What it holds opens at https://ui.perfetto.dev\n",
		      to);
	if (fclose(to))
		out_of_memory();
	return text;
}
