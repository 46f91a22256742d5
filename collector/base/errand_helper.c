// SPDX-License-Identifier: MIT
/* Each errand has a thread, and one more thread always waits for the next errand. */
#include "base/errand_helper.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/helper.h"
#include "base/map.h"

/* When this many errands are stuck, any other fails at once. */
#define MAX_RUNNING 64
#define MAX_IDLE_THREADS 2
#define STACK_SIZE ((size_t)256 << 10)
/* The collector waits for the helper, which must therefore not rank below it. */
#define NICENESS (-10)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map running; /* the keys of the errands that are running */
static unsigned int idle_threads = 1;

static void *serve(void *is_first);

static bool add_thread(void)
{
	const int error = helper_start_thread(serve, NULL, STACK_SIZE);

	if (!error)
		idle_threads++;
	return !error;
}

/* Returns whether this thread may run the errand with @key. If so, it is no longer idle. */
static bool begin_errand(uint64_t key)
{
	bool may_run;

	pthread_mutex_lock(&lock);
	may_run = running.count < MAX_RUNNING && !map_find(&running, key)->key &&
		  (idle_threads > 1 || add_thread());
	if (may_run) {
		map_insert(&running, key);
		idle_threads--;
	}
	pthread_mutex_unlock(&lock);
	return may_run;
}

/* Returns whether this thread is to wait for another errand. The first thread always is. */
static bool end_errand(uint64_t key, bool is_first)
{
	bool stays;

	pthread_mutex_lock(&lock);
	map_remove(&running, key);
	stays = is_first || idle_threads < MAX_IDLE_THREADS;
	if (stays)
		idle_threads++;
	pthread_mutex_unlock(&lock);
	return stays;
}

/* Waits for a message. It ends the process if there will be no more. */
static void receive(struct errand_message *message, int fds[ERRAND_FDS])
{
	struct iovec part = { message, sizeof(*message) };
	union errand_control control = { 0 };
	struct msghdr header = { .msg_iov = &part,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control) };

	if (recvmsg(STDIN_FILENO, &header, 0) <= 0 || (header.msg_flags & MSG_CTRUNC))
		_exit(EXIT_SUCCESS);
	memcpy(fds, CMSG_DATA(&control.header), ERRAND_FDS * sizeof(int));
}

static void *serve(void *is_first)
{
	for (bool stays = true; stays;) {
		struct errand_message message;
		int fds[ERRAND_FDS];
		uint64_t key;

		receive(&message, fds);
		key = MAX(message.subject * HASH_MULTIPLIER + (uintptr_t)message.function, 1);
		if (begin_errand(key)) {
			const bool succeeded = message.function(message.request,
								fds[ERRAND_OUTPUT]);

			stays = end_errand(key, is_first);
			/* This fails only if the caller has given up. */
			if (succeeded)
				(void)!write(fds[ERRAND_PIPE], "", 1);
		}
		close(fds[ERRAND_OUTPUT]);
		close(fds[ERRAND_PIPE]);
	}
	return NULL;
}

void errand_helper_run(int socket)
{
	helper_detach(socket, "ringside-files");
	if (getpriority(PRIO_PROCESS, 0) > NICENESS)
		setpriority(PRIO_PROCESS, 0, NICENESS);
	map_init(&running);
	serve(&(bool){ true });
	abort();
}
