// SPDX-License-Identifier: MIT
#include "base/helper.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

void helper_detach(int channel, const char *name)
{
	sigset_t all;

	/* A signal to the whole group must leave the helper for the collector's last round. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);

	/* A stuck helper outlives the collector, so it must hold no device, pipe or folder. */
	dup2(channel, STDIN_FILENO);
	if (syscall(SYS_close_range, STDIN_FILENO + 1, ~0u, 0) || chdir("/"))
		_exit(EXIT_FAILURE);
	prctl(PR_SET_NAME, name);
}

int helper_start_thread(void *(*function)(void *), void *argument, size_t stack_size)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int error;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_size);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	error = pthread_create(&thread, &attributes, function, argument);
	pthread_attr_destroy(&attributes);
	return error;
}
