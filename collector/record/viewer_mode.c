// SPDX-License-Identifier: MIT
/* The mode of `top`: it hands every event to a viewer, and writes no file. */
#include "record/recording.h"
#include "record/viewer.h"

static int prepare(struct recording *recording)
{
	return 0;
}

static int begin(struct recording *recording)
{
	const struct viewer *viewer = recording->options.viewer;

	viewer->begin(viewer->context, recording->capture.start_time, recording->info.cpu_limit);
	recording->due = recording->capture.start_time + viewer->period;
	return 0;
}

static int take_round(struct recording *recording, bool flush, bool wants_snapshot)
{
	const struct viewer *viewer = recording->options.viewer;
	struct capture *capture = &recording->capture;
	uint64_t time;

	for (size_t count; (count = capture_take(capture));)
		viewer->take(viewer->context, capture->batch, count);
	time = capture_catch_up(capture);
	if (time >= recording->due) {
		recording->is_done = !viewer->end_period(viewer->context, time);
		recording->due += viewer->period;
		/* After a stall, the periods that were missed are not made up for. */
		if (recording->due < time + viewer->period / 2)
			recording->due = time + viewer->period;
	}
	if (viewer->wants_to_quit(viewer->context))
		recording->is_done = true;
	return 0;
}

static int finish(struct recording *recording)
{
	return 0;
}

static void destroy(struct recording *recording)
{
}

const struct mode viewer_mode = { prepare, begin, take_round, finish, destroy, NULL };
