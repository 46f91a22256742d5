// SPDX-License-Identifier: MIT
/* Files are kept by O_PATH descriptors, which their file systems do not count as open. */
#include "symbols/kept_files.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_KEPT_FILES 256
/* A memfd or a file in tmpfs stays in the board's memory for as long as we keep it. */
#define MAX_KEPT_MEMORY (UINT64_C(16) << 20)

struct kept_file {
	uint64_t key;
	uint64_t time;
	uint64_t memory;
	int fd;
};

/* It is not held across close(), which can block if the file has been deleted. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kept_file files[MAX_KEPT_FILES]; /* the oldest first */
static size_t count;
static uint64_t total_memory;

int reopen(int fd, int flags)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return open(path, flags);
}

static const struct kept_file *find(uint64_t key)
{
	for (size_t i = 0; i < count; i++)
		if (files[i].key == key)
			return &files[i];
	return NULL;
}

/* The caller holds the lock, which this drops for a while. */
static void release_oldest(void)
{
	const int fd = files[0].fd;

	total_memory -= files[0].memory;
	count--;
	memmove(files, files + 1, count * sizeof(*files));
	pthread_mutex_unlock(&lock);
	close(fd);
	pthread_mutex_lock(&lock);
}

static uint64_t memory_of(int fd)
{
	/* Only files that live in memory have seals. */
	const bool is_in_memory = fcntl(fd, F_GET_SEALS) >= 0;
	struct stat status;

	if (!is_in_memory || fstat(fd, &status))
		return 0;
	return (uint64_t)status.st_blocks * STAT_BLOCK_SIZE;
}

void kept_files_add(uint64_t key, int fd, uint64_t time)
{
	const struct kept_file file = { key, time, memory_of(fd), reopen(fd, O_PATH | O_CLOEXEC) };
	bool is_wanted;

	if (file.fd < 0)
		return;
	pthread_mutex_lock(&lock);
	is_wanted = file.memory <= MAX_KEPT_MEMORY && !find(key);
	if (is_wanted) {
		while (count == MAX_KEPT_FILES || total_memory + file.memory > MAX_KEPT_MEMORY)
			release_oldest();
		files[count++] = file;
		total_memory += file.memory;
	}
	pthread_mutex_unlock(&lock);
	if (!is_wanted)
		close(file.fd);
}

int kept_files_find(uint64_t key)
{
	const struct kept_file *file;
	int fd = -1;

	pthread_mutex_lock(&lock);
	file = find(key);
	if (file)
		fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	pthread_mutex_unlock(&lock);
	return fd;
}

void kept_files_release(uint64_t time)
{
	pthread_mutex_lock(&lock);
	while (count && files[0].time < time)
		release_oldest();
	pthread_mutex_unlock(&lock);
}
