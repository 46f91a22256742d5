// SPDX-License-Identifier: MIT
/* Keeps a queue of syncs, and runs the thread that works through it. */
#include "record/syncer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "system/thread.h"

/* Each holds a descriptor, and a process may usually have 1,024. */
#define MAX_JOBS 256

struct sync_job {
	struct sync_job *next;
	int fd;
	char *name; /* for messages */
	char *path; /* NULL unless its folder needs a sync too */
	bool is_finished;
	uint64_t time; /* from syncer_add_open(), or 0 */
};

struct syncer {
	const struct capture *capture;
	int wakeup_fd;
	pthread_t thread;

	/* Only the caller's thread uses these. */
	bool has_seen_file; /* the open file has had a job, and with it a sync of its folder */
	bool has_reported;

	/* The lock guards the rest. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct sync_job *first, *last; /* the first one may be under way, and the others are not */
	size_t job_count;
	unsigned long unsynced_files;
	uint64_t synced_time; /* the events up to this time are on the disk; 0 at first */
	uint64_t worst_lag;
	int error; /* the errno of the first failure */
	char *failed_name;
	bool is_ending;
};

static void wake_caller(const struct syncer *syncer)
{
	eventfd_write(syncer->wakeup_fd, 1);
}

/* After a failure the kernel may drop the data, so that a later success would prove nothing. */
static void note_failure(struct syncer *syncer, const char *name, int error)
{
	if (syncer->error)
		return;
	syncer->error = error;
	syncer->failed_name = xasprintf("%s", name);
	wake_caller(syncer);
}

static void note_success(struct syncer *syncer, const struct sync_job *job)
{
	if (syncer->error)
		return;
	if (job->is_finished) {
		syncer->unsynced_files--;
		wake_caller(syncer);
	}
	if (!job->time)
		return;
	if (!syncer->synced_time)
		syncer->synced_time = job->time;
	syncer->worst_lag = MAX(syncer->worst_lag,
				capture_now(syncer->capture) - syncer->synced_time);
	syncer->synced_time = job->time;
}

/* Runs the first job, without the lock, and then takes it off the queue. */
static void run_job(struct syncer *syncer)
{
	struct sync_job *job = syncer->first;
	int error;

	pthread_mutex_unlock(&syncer->lock);
	error = output_file_sync(&(struct output_file){ .path = job->path, .fd = job->fd });
	close(job->fd);
	pthread_mutex_lock(&syncer->lock);

	if (error)
		note_failure(syncer, job->name, error);
	else
		note_success(syncer, job);
	syncer->first = job->next;
	syncer->job_count--;
	pthread_cond_broadcast(&syncer->changed);
	free(job->name);
	free(job->path);
	free(job);
}

static void *run_jobs(void *argument)
{
	struct syncer *syncer = argument;

	thread_raise_priority();
	pthread_mutex_lock(&syncer->lock);
	while (syncer->first || !syncer->is_ending) {
		if (syncer->first)
			run_job(syncer);
		else
			pthread_cond_wait(&syncer->changed, &syncer->lock);
	}
	pthread_mutex_unlock(&syncer->lock);
	return NULL;
}

struct syncer *syncer_new(const struct capture *capture, int wakeup_fd)
{
	struct syncer *syncer = xcalloc(1, sizeof(*syncer));

	syncer->capture = capture;
	syncer->wakeup_fd = wakeup_fd;
	pthread_mutex_init(&syncer->lock, NULL);
	pthread_cond_init(&syncer->changed, NULL);
	if (thread_start(&syncer->thread, run_jobs, syncer)) {
		free(syncer);
		return NULL;
	}
	return syncer;
}

void syncer_free(struct syncer *syncer)
{
	if (!syncer)
		return;
	pthread_mutex_lock(&syncer->lock);
	syncer->is_ending = true;
	pthread_cond_broadcast(&syncer->changed);
	pthread_mutex_unlock(&syncer->lock);
	pthread_join(syncer->thread, NULL);
	free(syncer->failed_name);
	free(syncer);
}

/* Returns a job for @file that has not begun, which is new only if need be. NULL is a failure. */
static struct sync_job *waiting_job(struct syncer *syncer, const struct output_file *file)
{
	struct sync_job *job;
	int fd;

	if (syncer->job_count > 1 && !syncer->last->is_finished)
		return syncer->last;
	while (syncer->job_count == MAX_JOBS)
		pthread_cond_wait(&syncer->changed, &syncer->lock);
	fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0) {
		note_failure(syncer, file->name, errno);
		return NULL;
	}

	job = xcalloc(1, sizeof(*job));
	job->fd = fd;
	job->name = xasprintf("%s", file->name);
	if (file->path && !syncer->has_seen_file)
		job->path = xasprintf("%s", file->path);
	syncer->has_seen_file = true;

	if (syncer->first)
		syncer->last->next = job;
	else
		syncer->first = job;
	syncer->last = job;
	syncer->job_count++;
	pthread_cond_broadcast(&syncer->changed);
	return job;
}

void syncer_add_open(struct syncer *syncer, const struct output_file *file, uint64_t time)
{
	struct sync_job *job;

	pthread_mutex_lock(&syncer->lock);
	job = waiting_job(syncer, file);
	if (job)
		job->time = time;
	pthread_mutex_unlock(&syncer->lock);
}

void syncer_add_finished(struct syncer *syncer, const struct output_file *file)
{
	struct sync_job *job;

	pthread_mutex_lock(&syncer->lock);
	job = waiting_job(syncer, file);
	if (job)
		job->is_finished = true;
	syncer->unsynced_files++;
	pthread_mutex_unlock(&syncer->lock);
	syncer->has_seen_file = false;
}

unsigned long syncer_unsynced_files(struct syncer *syncer)
{
	unsigned long count;

	pthread_mutex_lock(&syncer->lock);
	count = syncer->unsynced_files;
	pthread_mutex_unlock(&syncer->lock);
	return count;
}

uint64_t syncer_worst_lag(struct syncer *syncer)
{
	uint64_t lag;

	pthread_mutex_lock(&syncer->lock);
	lag = syncer->worst_lag;
	pthread_mutex_unlock(&syncer->lock);
	return lag;
}

int syncer_check(struct syncer *syncer, bool wait)
{
	int error;

	pthread_mutex_lock(&syncer->lock);
	while (wait && syncer->first)
		pthread_cond_wait(&syncer->changed, &syncer->lock);
	error = syncer->error;
	pthread_mutex_unlock(&syncer->lock);

	if (!error)
		return 0;
	if (syncer->has_reported)
		return -1;
	syncer->has_reported = true;
	return fail("cannot sync %s: %s.\n"
		    "It may not be on the disk. Look in the kernel's log (dmesg), or give another "
		    "--output.",
		    syncer->failed_name, strerror(error));
}
