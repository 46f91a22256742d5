// SPDX-License-Identifier: MIT
/* The signal handler notes what was asked, and wakes the main loop through an eventfd. */
#include "system/signals.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"

static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGXFSZ, SIGUSR1 };
static struct sigaction old_actions[ARRAY_SIZE(caught)];
static sigset_t old_mask;

static int wakeup_fd = -1;
static volatile sig_atomic_t end_signal, forward_pid, wants_snapshot;
static uint64_t first_asked; /* when the first signal to end came */

static void ask_for_end(int number, const siginfo_t *info)
{
	const uint64_t now = read_clock(CLOCK_MONOTONIC);

	/* A terminal signals the whole group, so then the command has it already. */
	if (forward_pid && info->si_code != SI_KERNEL)
		kill(forward_pid, number);
	if (!end_signal)
		first_asked = now;
	end_signal = number;

	/*
	 * A second Ctrl-C kills us, as the way out of a write that never ends. One that comes at
	 * once does not count, because sudo and timeout send a signal twice.
	 */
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
		sigaction(caught[i], NULL, &old_actions[i]);
		/* Under nohup, SIGHUP is ignored and must stay so. */
		if (caught[i] != SIGHUP || old_actions[i].sa_handler != SIG_IGN)
			sigaction(caught[i], &action, NULL);
	}
	sigprocmask(SIG_UNBLOCK, &action.sa_mask, &old_mask);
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
	forward_pid = pid;
}

void signals_restore(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaction(caught[i], &old_actions[i], NULL);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
}
