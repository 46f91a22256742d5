// SPDX-License-Identifier: MIT
/* Processes and file systems that are stuck until a test lets them go, and storms of mappings. */
#include <linux/fuse.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "workload.h"

#define PAGE 4096
#define PAGEMAP_SWAPPED (UINT64_C(1) << 62)
/* Every name in the file system is a node with a number from this one on. */
#define FIRST_FILE 2

/* A FUSE server, whose files all have the same contents. */
static struct {
	int device;
	int contents;
	const char *gate;
} server;

static void reply(const struct fuse_in_header *request, int error, const void *data, size_t size)
{
	struct fuse_out_header header = { (uint32_t)(sizeof(header) + size), -error,
					  request->unique };
	const struct iovec parts[] = { { &header, sizeof(header) }, { (void *)data, size } };

	/* ENOENT says that the client was killed. */
	if (writev(server.device, parts, 2) < 0 && errno != ENOENT)
		err(1, "writev");
}

static struct fuse_attr attributes_of(uint64_t node)
{
	if (node == FUSE_ROOT_ID)
		return (struct fuse_attr){ .ino = node, .mode = S_IFDIR | 0755, .nlink = 2 };
	return (struct fuse_attr){ .ino = node,
				   .size = (uint64_t)MUST(lseek(server.contents, 0, SEEK_END)),
				   .mode = S_IFREG | 0755,
				   .nlink = 1 };
}

static void answer(const struct fuse_in_header *request)
{
	const struct fuse_read_in *range = (const void *)(request + 1);
	static char data[128 << 10];

	if (request->opcode == FUSE_INIT) {
		/* A reader then waits for its page uninterruptibly, as it does on a disk. */
		const struct fuse_init_out init = { FUSE_KERNEL_VERSION, 31,
						    .max_readahead = sizeof(data),
						    .flags = FUSE_ASYNC_READ, .max_write = PAGE };

		reply(request, 0, &init, sizeof(init));
	} else if (request->opcode == FUSE_LOOKUP) {
		const uint64_t node = FIRST_FILE + (uint64_t)number((const char *)(request + 1));
		const struct fuse_entry_out entry = { node, .attr = attributes_of(node) };

		reply(request, 0, &entry, sizeof(entry));
	} else if (request->opcode == FUSE_GETATTR) {
		const struct fuse_attr_out status = { .attr = attributes_of(request->nodeid) };

		reply(request, 0, &status, sizeof(status));
	} else if (request->opcode == FUSE_OPEN) {
		const struct fuse_open_out opened = { .open_flags = FOPEN_KEEP_CACHE };

		reply(request, 0, &opened, sizeof(opened));
	} else if (request->opcode == FUSE_READ) {
		reply(request, 0, data,
		      (size_t)MUST(
			      pread(server.contents, data, range->size, (off_t)range->offset)));
	} else if (request->opcode != FUSE_FORGET && request->opcode != FUSE_BATCH_FORGET &&
		   request->opcode != FUSE_INTERRUPT) {
		reply(request, ENOSYS, NULL, 0);
	}
}

/* A request that the server has taken and not answered cannot be killed. */
static void *answer_when_open(void *request)
{
	while (!access(server.gate, F_OK))
		sleep_for(20 * MS);
	answer(request);
	free(request);
	return NULL;
}

/*
 * serve FOLDER FILE GATE: mounts a file system in which every number names a copy of FILE. It
 * answers nothing while the file GATE exists, and ends when it is unmounted.
 */
static void serve(char **arguments)
{
	static uint64_t request[(FUSE_MIN_READ_BUFFER + PAGE) / sizeof(uint64_t)];
	char options[80];
	ssize_t size;

	server.device = (int)MUST(open("/dev/fuse", O_RDWR));
	server.contents = (int)MUST(open(arguments[1], O_RDONLY));
	server.gate = arguments[2];
	MUST(prctl(PR_SET_NAME, "server"));
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0",
		 server.device);
	MUST(mount("stuck", arguments[0], "fuse", MS_RDONLY, options));
	while ((size = read(server.device, request, sizeof(request))) > 0) {
		if (access(server.gate, F_OK))
			answer((const void *)request);
		else
			start_thread(answer_when_open,
				     memcpy(malloc((size_t)size), request, (size_t)size));
	}
}

static void await_file(const char *path)
{
	while (access(path, F_OK))
		sleep_for(20 * MS);
}

static __attribute__((noinline, noreturn)) void spin_for_ever(void)
{
	for (volatile unsigned int count = 0;; count++)
		;
}

/* spin: uses its CPU until it is killed. */
static void spin(char **arguments)
{
	spin_for_ever();
}

static void *queue_as_writer(void *trigger)
{
	MUST(prctl(PR_SET_NAME, "writer"));
	await_file(trigger);
	return mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/*
 * hold FILE GATE TRIGGER: once GATE exists, waits for a page of FILE with the mmap lock held for
 * reading. Once TRIGGER exists, a second thread queues for that lock as a writer. Then it spins.
 */
static void hold(char **arguments)
{
	const int file = (int)MUST(open(arguments[0], O_RDONLY));
	const char *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0);
	const int memory = (int)MUST(open("/proc/self/mem", O_RDONLY));
	char byte;

	start_thread(queue_as_writer, arguments[2]);
	MUST(prctl(PR_SET_NAME, "holder"));
	await_file(arguments[1]);
	/* Unlike a page fault, this does not drop the lock while it waits. */
	MUST(pread(memory, &byte, 1, (off_t)(uintptr_t)page));
	spin_for_ever();
}

static __attribute__((noreturn)) void *map_and_unmap(void *unused)
{
	const size_t size = (size_t)256 * PAGE;

	for (;;)
		munmap(mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
		       size);
}

/* contend THREADS: has that many threads take the mmap lock in turns, until it is killed. */
static void contend(char **arguments)
{
	for (long count = number(arguments[0]); count > 1; count--)
		start_thread(map_and_unmap, NULL);
	MUST(prctl(PR_SET_NAME, "contender"));
	map_and_unmap(NULL);
}

/* map FILE...: maps each file as code, and sleeps until it is killed. */
static void map(char **arguments)
{
	for (; *arguments; arguments++)
		if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE,
			 (int)MUST(open(*arguments, O_RDONLY)), 0) == MAP_FAILED)
			err(1, "mmap");
	MUST(prctl(PR_SET_NAME, "mapper"));
	pause();
}

/* It runs in a thread, since the main thread's stack may share a page with the command line. */
static void *page_out(void *unused)
{
	const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
	const uintptr_t number = (uintptr_t)program_invocation_name / page;
	const int pagemap = (int)MUST(open("/proc/self/pagemap", O_RDONLY));
	uint64_t entry = 0;

	while (!(entry & PAGEMAP_SWAPPED)) {
		sleep_for(20 * MS);
		MUST(madvise((void *)(number * page), page, MADV_PAGEOUT));
		MUST(pread(pagemap, &entry, sizeof(entry), (off_t)number * (off_t)sizeof(entry)));
	}
	close((int)MUST(creat("swapped", 0600)));
	return NULL;
}

/* swapped: sends its command line to swap, makes the file "swapped", and sleeps. */
static void swapped(char **arguments)
{
	start_thread(page_out, NULL);
	pause();
}

/*
 * memfds COUNT KIB: maps that many memfds of that size as code, each at a new address, and unmaps
 * each at once. Every other one begins as this program does, and so is an ELF file.
 */
static void memfds(char **arguments)
{
	const size_t count = (size_t)number(arguments[0]), page = (size_t)sysconf(_SC_PAGESIZE);
	char *area = mmap(NULL, count * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char header[PAGE], name[32];

	MUST(read((int)MUST(open("/proc/self/exe", O_RDONLY)), header, sizeof(header)));
	for (size_t i = 0; i < count; i++) {
		int fd;

		snprintf(name, sizeof(name), "code-%d-%zu", getpid(), i);
		fd = (int)MUST(memfd_create(name, 0));
		MUST(fallocate(fd, 0, 0, number(arguments[1]) << 10));
		if (i % 2)
			MUST(write(fd, header, sizeof(header)));
		if (mmap(area + i * page, page, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd,
			 0) == MAP_FAILED)
			err(1, "mmap");
		MUST(munmap(area + i * page, page));
		close(fd);
		/* The collector is to see every mapping. */
		sleep_for(MS);
	}
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "serve", 3, serve },	 { "spin", 0, spin },
		{ "hold", 3, hold },	 { "contend", 1, contend },
		{ "map", COMMAND, map }, { "swapped", 0, swapped },
		{ "memfds", 2, memfds }, { 0 },
	};

	return run_mode(modes, argc, argv);
}
