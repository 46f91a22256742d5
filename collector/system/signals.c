// SPDX-License-Identifier: MIT
/* Reads signals from a signalfd, and notes what they ask for. */
#include "system/signals.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* sudo and timeout send a signal twice, so one that follows the first so soon is no second one. */
#define REPEAT_NS NS_PER_S

static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGXFSZ, SIGUSR1 };
static struct sigaction old_child_action;
static sigset_t old_mask;
static int signal_fd = -1;

static atomic_int end_signal, wants_snapshot;
static uint64_t first_asked; /* when the first signal to end came */

/* Guards command_pid, and keeps signals from being read while the command is forked. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t command_pid;

int signals_catch(void)
{
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&set, caught[i]);
	/* Under nohup, SIGHUP is ignored and must stay so. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	/* If SIGCHLD were ignored, the kernel would reap our children without a word. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &old_child_action);

	signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signal_fd < 0)
		return fail("cannot make a signalfd: %s.\nThe kernel needs CONFIG_SIGNALFD.",
			    strerror(errno));
	pthread_sigmask(SIG_BLOCK, &set, &old_mask);
	return signal_fd;
}

static bool asks_for_end(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP;
}

static void die_of(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	signal(number, SIG_DFL);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	raise(number);
}

static void take_end_signal(int number, bool is_from_terminal, uint64_t now)
{
	/* A terminal signals the whole group, so then the command has it already. */
	if (command_pid && !is_from_terminal)
		kill(command_pid, number);
	if (!end_signal)
		first_asked = now;
	end_signal = number;
	/* This is the way out of a write that never ends. */
	if (now - first_asked > REPEAT_NS)
		die_of(number);
}

static bool command_has_ended(void)
{
	siginfo_t info = { 0 };

	if (command_pid)
		waitid(P_PID, (id_t)command_pid, &info, WEXITED | WNOHANG | WNOWAIT);
	return info.si_pid != 0;
}

bool signals_read(uint64_t now)
{
	struct signalfd_siginfo info;
	bool is_over = false;

	pthread_mutex_lock(&lock);
	while (read(signal_fd, &info, sizeof(info)) > 0) {
		const int number = (int)info.ssi_signo;

		if (asks_for_end(number)) {
			take_end_signal(number, info.ssi_code == SI_KERNEL, now);
			is_over = true;
		} else if (number == SIGCHLD && command_has_ended()) {
			is_over = true;
		} else if (number == SIGUSR1) {
			wants_snapshot = true;
		}
	}
	pthread_mutex_unlock(&lock);
	return is_over;
}

int signals_end_requested(void)
{
	return end_signal;
}

bool signals_take_snapshot_request(void)
{
	return atomic_exchange(&wants_snapshot, false);
}

/* What a terminal sent just before the fork has missed the command, and will not be passed on. */
static void forward_pending(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		if (asks_for_end(caught[i]) && sigismember(&pending, caught[i]))
			kill(command_pid, caught[i]);
}

void signals_restore(void)
{
	sigaction(SIGCHLD, &old_child_action, NULL);
	pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
}

pid_t signals_fork_command(void)
{
	pid_t pid = -1;

	pthread_mutex_lock(&lock);
	if (end_signal)
		errno = EINTR;
	else
		pid = fork();
	if (pid > 0) {
		command_pid = pid;
		forward_pending();
	}
	pthread_mutex_unlock(&lock);

	if (!pid)
		signals_restore();
	return pid;
}

void signals_forget_command(void)
{
	pthread_mutex_lock(&lock);
	command_pid = 0;
	pthread_mutex_unlock(&lock);
}
