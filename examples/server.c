// SPDX-License-Identifier: MIT
/*
 * A small server with markers: a listener, a queue, two workers and a file.
 *
 *	cc -D_GNU_SOURCE -pthread -o server server.c
 *	sudo ringside record -e +syscall,+fault -p command --user "$USER" -- ./server FILE
 *
 * At start-up it maps FILE and reads its index. Then a client, which it forks,
 * asks for eight records over a socket. Each request is one flow.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ringside/trace.h>

#define WORKERS 2
#define REQUESTS 8
#define RECORD_SIZE 16384

/* Passes requests from the listener to the workers. A request is a number from 1 up. */
static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	uint64_t requests[REQUESTS];
	int added, taken;
} queue = { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };

static int store; /* FILE */
static off_t store_size;
static int connection; /* this process's end of the socket */

/* Touches three pages of the file. Each that is not in the page cache is a major fault. */
static void load_index(void)
{
	RINGSIDE_SCOPE("load index");
	const volatile char *map = mmap(NULL, store_size, PROT_READ, MAP_PRIVATE, store, 0);

	if (map == MAP_FAILED)
		err(1, "mmap");
	/* Without this, the first fault could read the other pages ahead. */
	madvise((void *)map, store_size, MADV_RANDOM);
	for (int part = 1; part < 4; part++)
		(void)map[store_size / 4 * part];
}

static void start_up(const char *path)
{
	RINGSIDE_SCOPE("start-up");
	struct stat status;
	char header[512];

	store = open(path, O_RDONLY);
	if (store < 0 || fstat(store, &status) || read(store, header, sizeof(header)) < 0)
		err(1, "%s", path);
	store_size = status.st_size;
	load_index();
}

static void enqueue(uint64_t request)
{
	RINGSIDE_SCOPE_FLOW("enqueue", request);

	ringside_async_begin("queued", request);
	pthread_mutex_lock(&queue.lock);
	queue.requests[queue.added++] = request;
	ringside_counter("queue length", queue.added - queue.taken);
	pthread_cond_broadcast(&queue.changed);
	pthread_mutex_unlock(&queue.lock);
}

/* Waits for the next request and returns it. Returns 0 once all have been taken. */
static uint64_t dequeue(void)
{
	uint64_t request = 0;

	pthread_mutex_lock(&queue.lock);
	while (queue.taken == queue.added && queue.added < REQUESTS)
		pthread_cond_wait(&queue.changed, &queue.lock);
	if (queue.taken < queue.added) {
		request = queue.requests[queue.taken++];
		ringside_counter("queue length", queue.added - queue.taken);
		ringside_async_end("queued", request);
	}
	pthread_mutex_unlock(&queue.lock);
	return request;
}

/* A worker reads each request's record, and answers with the request's number. */
static void *work(void *unused)
{
	char record[RECORD_SIZE];

	pthread_setname_np(pthread_self(), "worker");
	for (uint64_t request = dequeue(); request; request = dequeue()) {
		RINGSIDE_SCOPE_FLOW("look up", request);
		const off_t offset = store_size / (REQUESTS + 1) * (off_t)request;

		if (pread(store, record, sizeof(record), offset) < 0)
			err(1, "request");
		if (write(connection, &request, sizeof(request)) < 0)
			err(1, "request");
	}
	return NULL;
}

/* Sends every request, then reads every answer. */
static void run_client(void)
{
	uint64_t answer;

	pthread_setname_np(pthread_self(), "client");
	for (uint64_t request = 1; request <= REQUESTS; request++) {
		RINGSIDE_SCOPE_FLOW("ask", request);

		if (write(connection, &request, sizeof(request)) < 0)
			err(1, "write");
	}
	for (int i = 0; i < REQUESTS; i++) {
		if (read(connection, &answer, sizeof(answer)) <= 0)
			break;
		RINGSIDE_SCOPE_FLOW_LAST("use answer", answer);
	}
}

/* The listener starts the workers, and queues each request that arrives. */
static void serve(void)
{
	pthread_t workers[WORKERS];
	uint64_t request;

	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, work, NULL);
	for (int i = 0; i < REQUESTS; i++) {
		if (read(connection, &request, sizeof(request)) != sizeof(request))
			errx(1, "the client has gone");
		enqueue(request);
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
}

int main(int argc, char **argv)
{
	int ends[2];
	pid_t client;

	if (argc != 2)
		errx(2, "give the name of a file to serve");
	start_up(argv[1]);
	ringside_instant("ready");

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
		err(1, "cannot start the client");
	client = fork();
	if (client < 0)
		err(1, "cannot start the client");
	if (client == 0) {
		connection = ends[1];
		close(ends[0]);
		run_client();
		return 0;
	}

	connection = ends[0];
	close(ends[1]);
	serve();
	wait(NULL);
	return 0;
}
