// SPDX-License-Identifier: MIT
/*
 * The source of RS_LOG events, which reads /dev/kmsg. The tracepoint "console" would not do: it
 * has no level, and before Linux 6.4 it fires only as a console prints, if one does.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/source.h"

#define KMSG_PATH "/dev/kmsg"
/* The kernel refuses a read with less room than a record may need. */
#define RECORD_ROOM 8192
/* A storm of messages must not keep a round from the rings. */
#define MAX_MESSAGES_A_ROUND 4096
#define NS_PER_US 1000

struct message {
	uint64_t time;
	struct rs_log fields;
	char *text;
};

struct kernel_log {
	int fd;
	struct control *control;
	const uint64_t *start_time; /* of the capture */
	uint64_t next_sequence; /* 0 until a record has been read */
	struct rs_log_clock now; /* the latest reading */
	struct rs_log_clock before; /* the last one from before the latest suspend */

	struct message *queue;
	size_t count;
	size_t next; /* those before this one have been taken */
};

static bool log_is_wanted(const struct capture_config *config)
{
	return rs_events_has(&config->events, RS_LOG);
}

/* The group is on by default, so a board without the device is no error. */
static int log_open(void *state, const struct source_setup *setup)
{
	struct kernel_log *log = state;

	log->control = setup->control;
	log->start_time = setup->start_time;
	log->fd = open(KMSG_PATH, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (log->fd < 0) {
		pr_warn("not recording 'log': cannot open " KMSG_PATH ": %s.", strerror(errno));
		rs_events_remove(setup->recorded, RS_LOG);
		return 0;
	}
	/* A capture that began without a collector has had messages already. */
	if (!setup->adopts)
		lseek(log->fd, 0, SEEK_END);
	control_log_clock(log->control, &log->now);
	log->before = log->now;
	return 0;
}

static void log_close(void *state)
{
	struct kernel_log *log = state;

	if (log->fd >= 0)
		close(log->fd);
	for (size_t i = 0; i < log->count; i++)
		free(log->queue[i].text);
	free(log->queue);
}

static void follow_clock(struct kernel_log *log)
{
	struct rs_log_clock clock = log->now;

	control_log_clock(log->control, &clock);
	if (clock.jumped_at != log->now.jumped_at)
		log->before = log->now;
	log->now = clock;
}

/* A message from before a suspend is read only after it, when the clocks have moved apart. */
static uint64_t boottime_of(const struct kernel_log *log, uint64_t log_time)
{
	const struct rs_log_clock *clock = &log->now;

	if (log_time < log->now.jumped_at)
		clock = &log->before;
	if (log_time + clock->boottime < clock->log_time)
		return 0;
	return MIN(log_time + clock->boottime - clock->log_time, log->now.boottime);
}

/* Undoes the kernel's \xNN in place, and ends the text with its line. */
static void unescape(char *text)
{
	char *to = text;

	for (; *text && *text != '\n'; text++) {
		if (text[0] == '\\' && text[1] == 'x' &&
		    strspn(text + 2, "0123456789abcdef") >= 2) {
			*to++ = (char)strtoul((char[]){ text[2], text[3], '\0' }, NULL, 16);
			text += 3;
		} else {
			*to++ = *text;
		}
	}
	*to = '\0';
}

/* A record is "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT". */
static void enqueue(struct kernel_log *log, char *record)
{
	struct message message = { .fields.level = (uint32_t)strtoul(record, &record, 10) & 7 };
	const uint64_t sequence = strtoull(record + (*record == ','), &record, 10);
	const uint64_t microseconds = strtoull(record + (*record == ','), &record, 10);
	char *text = strchr(record, ';');

	if (!text)
		return;
	if (log->next_sequence)
		message.fields.lost = (uint32_t)(sequence - log->next_sequence);
	log->next_sequence = sequence + 1;
	/* The kernel has rounded the time down. */
	message.time = boottime_of(log, microseconds * NS_PER_US + NS_PER_US / 2);
	if (message.time < *log->start_time)
		return;
	unescape(text + 1);
	message.text = xasprintf("%s", text + 1);
	log->queue = make_room(log->queue, log->count, sizeof(message));
	log->queue[log->count++] = message;
}

static void drop_taken(struct kernel_log *log)
{
	for (size_t i = 0; i < log->next; i++)
		free(log->queue[i].text);
	log->count -= log->next;
	memmove(log->queue, log->queue + log->next, log->count * sizeof(*log->queue));
	log->next = 0;
}

static void log_collect(void *state, uint64_t now)
{
	struct kernel_log *log = state;
	char record[RECORD_ROOM + 1];
	bool knows_clock = false;

	if (log->next)
		drop_taken(log);
	for (unsigned int count = 0; log->fd >= 0 && count < MAX_MESSAGES_A_ROUND; count++) {
		const ssize_t size = read(log->fd, record, RECORD_ROOM);

		/* EPIPE says that some were overwritten. The next one's sequence tells how many. */
		if (size < 0 && errno == EPIPE)
			continue;
		if (size <= 0)
			break;
		if (!knows_clock)
			follow_clock(log);
		knows_clock = true;
		record[size] = '\0';
		enqueue(log, record);
	}
	/* The clocks drift, so the reading that serves for the time before a suspend must be recent. */
	if (!knows_clock && log->fd >= 0 && now > log->now.boottime + NS_PER_S)
		follow_clock(log);
}

static int log_fd(const void *state)
{
	const struct kernel_log *log = state;

	return log->fd;
}

static uint64_t log_next_time(const void *state)
{
	const struct kernel_log *log = state;

	if (log->next == log->count)
		return UINT64_MAX;
	return log->queue[log->next].time;
}

static void log_take(void *state, struct event *event)
{
	struct kernel_log *log = state;
	const struct message *message = &log->queue[log->next++];

	event->type = RS_LOG;
	event->fields = &message->fields;
	event->text = message->text;
	event->text_size = (uint32_t)strlen(message->text);
}

const struct source_ops log_source = {
	.state_size = sizeof(struct kernel_log),
	.is_wanted = log_is_wanted,
	.open = log_open,
	.close = log_close,
	.collect = log_collect,
	.next_time = log_next_time,
	.take = log_take,
	.fd = log_fd,
};
