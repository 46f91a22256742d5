// SPDX-License-Identifier: MIT
#include "capture/poller.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/helper.h"

#define THERMAL_PERIOD_NS (250 * NS_PER_MS)
/* A value that has not changed is still sent this often, so that every file of a capture has it. */
#define REPEAT_NS NS_PER_S
#define STACK_SIZE ((size_t)256 << 10)
#define MAX_FILE_SIZE ((size_t)64 << 10)
#define MAX_THERMAL_FILES 256

struct job {
	char *path;
	struct text which;
	uint64_t period;
	uint32_t decimals; /* by which the file's own unit is too small */
	struct poll_result last;
};

/* Returns 0 or an errno. Each read opens the file anew, since its device may have come and gone. */
static int read_file(const char *path, char *contents, size_t room)
{
	const int fd = open(path, O_RDONLY | O_NOCTTY);
	size_t used = 0;
	ssize_t size = 0;
	int error;

	if (fd < 0)
		return errno;
	while (used < room - 1 && (size = read(fd, contents + used, room - 1 - used)) > 0)
		used += (size_t)size;
	error = size < 0 ? errno : 0;
	contents[used] = '\0';
	close(fd);
	return error;
}

static bool is_news(const struct poll_result *result, const struct poll_result *last)
{
	if (result->error || last->error)
		return result->error != last->error;
	return result->time >= last->time + REPEAT_NS ||
	       result->reading.value != last->reading.value ||
	       result->reading.decimals != last->reading.decimals;
}

static void poll_once(struct job *job)
{
	struct poll_result result = job->last;
	char contents[MAX_FILE_SIZE];

	result.error = read_file(job->path, contents, sizeof(contents));
	if (!result.error && !find_reading(&result.reading, contents, job->which))
		result.error = ENOMSG;
	result.reading.decimals += job->decimals;
	result.time = read_clock(CLOCK_BOOTTIME);
	if (job->last.time && !is_news(&result, &job->last))
		return;
	job->last = result;
	if (write(STDIN_FILENO, &result, sizeof(result)) < 0)
		_exit(EXIT_SUCCESS);
}

static void *run_job(void *context)
{
	struct job *job = context;
	uint64_t due = read_clock(CLOCK_MONOTONIC);

	for (;;) {
		uint64_t now;

		poll_once(job);
		/* A read that overruns skips periods, and does not make up for them. */
		now = read_clock(CLOCK_MONOTONIC);
		due += (1 + (now - due) / job->period) * job->period;
		while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				       &(struct timespec){ (time_t)(due / NS_PER_S),
							   (long)(due % NS_PER_S) },
				       NULL))
			continue;
	}
	return NULL;
}

/* Starts a thread with a copy of @job, or else reports why it cannot. */
static void start_job(const struct job *job)
{
	struct job *copy = memcpy(xcalloc(1, sizeof(*copy)), job, sizeof(*job));

	copy->last.error = helper_start_thread(run_job, copy, STACK_SIZE);
	if (copy->last.error && write(STDIN_FILENO, &copy->last, sizeof(copy->last)) < 0)
		_exit(EXIT_SUCCESS);
}

/* A relative path is within @folder. */
static void start_file(const struct polled_file *file, const char *folder)
{
	struct job job = {
		.path = xasprintf("%s/%.*s", file->path.start[0] == '/' ? "" : folder,
				  (int)file->path.size, file->path.start),
		.which = file->which,
		.period = file->period,
		.last.type = RS_POLL,
	};

	copy_text(job.last.name, sizeof(job.last.name), file->name.start, file->name.size);
	start_job(&job);
}

/* The zones, or the cooling devices. */
struct thermal_class {
	enum rs_type type;
	const char *pattern;
	const char *file;
	uint32_t decimals;
	char *folders[MAX_THERMAL_FILES]; /* of those that are being polled */
	char names[MAX_THERMAL_FILES][MAX_POLL_NAME];
	size_t count;
};

static void add_device(struct thermal_class *class, const char *folder)
{
	char *name = class->names[class->count], *path = xasprintf("%s/type", folder);
	struct job job = { .period = THERMAL_PERIOD_NS,
			   .decimals = class->decimals,
			   .last.type = class->type };
	bool is_taken = false;

	read_file(path, name, MAX_POLL_NAME / 2);
	free(path);
	name[strcspn(name, "\n")] = '\0';
	for (size_t i = 0; i < class->count; i++)
		is_taken |= !strcmp(class->names[i], name);
	/* Each CPU has a cooling device of the same type, so all but the first add their folder. */
	if (is_taken || !*name)
		snprintf(job.last.name, sizeof(job.last.name), "%.50s (%.40s)", name,
			 base_name(folder));
	else
		copy_text(job.last.name, sizeof(job.last.name), name, SIZE_MAX);
	job.path = xasprintf("%s/%s", folder, class->file);
	class->folders[class->count++] = xasprintf("%s", folder);
	start_job(&job);
}

/* Starts a job for each device of the class that has none yet. */
static void find_devices(struct thermal_class *class)
{
	glob_t found;

	if (glob(class->pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc && class->count < MAX_THERMAL_FILES; i++) {
		size_t known = 0;

		while (known < class->count &&
		       strcmp(class->folders[known], found.gl_pathv[i]) != 0)
			known++;
		if (known == class->count)
			add_device(class, found.gl_pathv[i]);
	}
	globfree(&found);
}

static struct thermal_class *new_class(enum rs_type type, const char *pattern, const char *file,
				       uint32_t decimals)
{
	struct thermal_class *class = xcalloc(1, sizeof(*class));

	class->type = type;
	class->pattern = pattern;
	class->file = file;
	class->decimals = decimals;
	return class;
}

void poller_run(const struct capture_config *config, int pipe, int parent)
{
	struct thermal_class *classes[2];
	char folder[PATH_MAX];
	size_t class_count = 0;

	if (!getcwd(folder, sizeof(folder)))
		folder[0] = '\0';
	helper_detach(pipe, "ringside-poll");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_SUCCESS);
	for (size_t i = 0; i < config->poll_count; i++)
		start_file(&config->polls[i], folder);
	/* A temperature is in thousandths of a degree. */
	if (rs_events_has(&config->events, RS_TEMPERATURE))
		classes[class_count++] = new_class(RS_TEMPERATURE, THERMAL_ZONES, "temp", 3);
	if (rs_events_has(&config->events, RS_COOLING))
		classes[class_count++] = new_class(RS_COOLING, COOLING_DEVICES, "cur_state", 0);
	/* A driver may be loaded later. */
	for (;;) {
		for (size_t i = 0; i < class_count; i++)
			find_devices(classes[i]);
		sleep(class_count ? 1 : INT_MAX);
	}
}
