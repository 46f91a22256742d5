// SPDX-License-Identifier: MIT
/* Sends errands to the helper, and tells one that is slow from one that is stuck. */
#include "base/errand.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/contents.h"
#include "base/errand_helper.h"

/* Waits are counted in ticks and not by the clock, so a pause of the whole system is one tick. */
#define TICK_MS 20
/* An errand is late when the helper has slept through this many ticks in a row, */
#define MAX_SILENT_TICKS 10
/* or when it has taken this many in all. */
#define MAX_TICKS 100
/* One stall can hold up many errands, so each late one halves the patience for this long. */
#define IMPATIENCE_NS (5 * NS_PER_S)

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

static struct {
	pid_t pid; /* 0 if there is no helper */
	int socket;
	clockid_t cpu_clock;
	int tick_ms;
	unsigned int patience; /* in silent ticks */
	uint64_t impatient_until;
	bool is_missed; /* the user has been told that it has died */
} helper;

int errands_start(void)
{
	int ends[2], error;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return errno;
	pid = fork();
	error = errno;
	if (!pid)
		errand_helper_run(ends[1]);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return error;
	}
	helper.pid = pid;
	helper.tick_ms = TICK_MS;
	helper.socket = ends[0];
	clock_getcpuclockid(pid, &helper.cpu_clock);
	return 0;
}

void errands_wait_longer(void)
{
	helper.tick_ms = 10 * TICK_MS;
}

static bool thread_is_runnable(const char *tid)
{
	char *path = xasprintf("/proc/%d/task/%s/status", helper.pid, tid);
	char *status = contents_of_file(path).text;
	const bool is_runnable = status && strstr(status, "\nState:\tR");

	free(status);
	free(path);
	return is_runnable;
}

/* On a busy system, the helper may be waiting for nothing but a CPU. */
static bool helper_is_runnable(void)
{
	char *path = xasprintf("/proc/%d/task", helper.pid);
	DIR *threads = opendir(path);
	const struct dirent *thread;
	bool is_runnable = false;

	free(path);
	if (!threads)
		return false;
	while (!is_runnable && (thread = readdir(threads)))
		is_runnable = thread->d_name[0] != '.' && thread_is_runnable(thread->d_name);
	closedir(threads);
	return is_runnable;
}

/* Waits until @fd is readable, or the helper seems to be stuck. Returns whether it is readable. */
static bool await_helper(int fd)
{
	unsigned int silent_ticks = 0;
	uint64_t last_cpu_time = 0;

	if (read_clock(CLOCK_MONOTONIC) > helper.impatient_until)
		helper.patience = MAX_SILENT_TICKS;
	for (unsigned int tick = 0; tick < MAX_TICKS && silent_ticks < helper.patience; tick++) {
		uint64_t cpu_time;

		if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, helper.tick_ms) > 0)
			return true;
		cpu_time = read_clock(helper.cpu_clock);
		if (cpu_time != last_cpu_time || helper_is_runnable())
			silent_ticks = 0;
		else
			silent_ticks++;
		last_cpu_time = cpu_time;
	}
	helper.patience = MAX(helper.patience / 2, 1);
	helper.impatient_until = read_clock(CLOCK_MONOTONIC) + IMPATIENCE_NS;
	return false;
}

void errands_stop(void)
{
	int pidfd;

	if (!helper.pid)
		return;
	/* Once the helper has gone, the files that it kept are closed, and can be unmounted. */
	pidfd = (int)syscall(SYS_pidfd_open, helper.pid, 0);
	kill(helper.pid, SIGKILL);
	helper.tick_ms = TICK_MS;
	await_helper(pidfd);
	waitpid(helper.pid, NULL, WNOHANG);
	close(pidfd);
	close(helper.socket);
	helper.pid = 0;
}

static bool send_to_helper(const struct errand_message *message, size_t request_size,
			   const int fds[ERRAND_FDS])
{
	struct iovec part = { (void *)message,
			      offsetof(struct errand_message, request) + request_size };
	union errand_control control = { .room = { 0 } };
	const struct msghdr header = { .msg_iov = &part,
				       .msg_iovlen = 1,
				       .msg_control = &control,
				       .msg_controllen = sizeof(control) };

	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	control.header.cmsg_len = CMSG_LEN(ERRAND_FDS * sizeof(int));
	memcpy(CMSG_DATA(&control.header), fds, ERRAND_FDS * sizeof(int));
	if (sendmsg(helper.socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL) > 0)
		return true;
	if (errno == EPIPE && !helper.is_missed) {
		helper.is_missed = true;
		pr_warn("the process ringside-files has died, so stacks will lack names.");
	}
	return false;
}

void errand_run(struct errand *errand, errand_fn *function, uint64_t subject, const void *request,
		size_t size)
{
	struct errand_message message = { .function = function, .subject = subject };
	int ends[2];

	*errand = (struct errand){ .output = memfd_create("errand", MFD_CLOEXEC), .pipe = -1 };
	if (errand->output < 0 || size > sizeof(message.request))
		return;
	if (!helper.pid) {
		if (function(request, errand->output))
			errand->state = ERRAND_DONE;
		return;
	}

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return;
	errand->pipe = ends[0];
	memcpy(message.request, request, size);
	if (send_to_helper(&message, size, (const int[]){ errand->output, ends[1] }))
		errand->state = ERRAND_LATE;
	close(ends[1]);
	if (errand->state == ERRAND_LATE && await_helper(errand->pipe))
		errand_check(errand);
}

void errand_check(struct errand *errand)
{
	ssize_t size;
	char byte;

	if (errand->state != ERRAND_LATE)
		return;
	size = read(errand->pipe, &byte, 1);
	if (size == 1)
		errand->state = ERRAND_DONE;
	else if (size == 0)
		errand->state = ERRAND_FAILED;
}

void errand_close(struct errand *errand)
{
	if (errand->output >= 0)
		close(errand->output);
	if (errand->pipe >= 0)
		close(errand->pipe);
	*errand = (struct errand){ .output = -1, .pipe = -1 };
}
