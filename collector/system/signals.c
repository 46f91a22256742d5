// SPDX-License-Identifier: MIT
#include "system/signals.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"

static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGXFSZ, SIGUSR1 };
static struct sigaction found[ARRAY_SIZE(caught)];
static sigset_t found_mask;

static int wakeup_fd = -1;
static volatile sig_atomic_t end_signal, follower, wants_snapshot;
static uint64_t first_asked;

static void ask_for_end(int number, const siginfo_t *info)
{
	const uint64_t now = read_clock(CLOCK_MONOTONIC);

	/* A terminal signals the whole group, so then the command has it already. */
	if (follower && info->si_code != SI_KERNEL)
		kill(follower, number);
	if (!end_signal)
		first_asked = now;
	end_signal = number;

	/* The way out of a write that never ends. sudo and timeout repeat themselves at once. */
	if (number == SIGINT && now - first_asked > NS_PER_S) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	const int saved_errno = errno;

	if (number == SIGINT || number == SIGTERM || number == SIGHUP)
		ask_for_end(number, info);
	if (number == SIGUSR1)
		wants_snapshot = true;
	eventfd_write(wakeup_fd, 1);
	errno = saved_errno;
}

int signals_catch(void)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (wakeup_fd < 0)
		return fail("cannot make an eventfd: %s.\nThe kernel needs CONFIG_EVENTFD.",
			    strerror(errno));

	sigemptyset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&action.sa_mask, caught[i]);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++) {
		sigaction(caught[i], NULL, &found[i]);
		/* As nohup asks. */
		if (caught[i] != SIGHUP || found[i].sa_handler != SIG_IGN)
			sigaction(caught[i], &action, NULL);
	}
	sigprocmask(SIG_UNBLOCK, &action.sa_mask, &found_mask);
	return wakeup_fd;
}

void signals_acknowledge(void)
{
	eventfd_t count;

	eventfd_read(wakeup_fd, &count);
}

int signals_end_requested(void)
{
	return end_signal;
}

bool signals_take_snapshot_request(void)
{
	if (!wants_snapshot)
		return false;
	wants_snapshot = false;
	return true;
}

void signals_forward_to(pid_t pid)
{
	follower = pid;
}

void signals_restore(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaction(caught[i], &found[i], NULL);
	sigprocmask(SIG_SETMASK, &found_mask, NULL);
}
