// SPDX-License-Identifier: MIT
/* Block requests of known number and shape. */
#include <linux/aio_abi.h>
#include <linux/dm-ioctl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "workload.h"

#define PAGE 4096
#define MAX_DEPTH 512

static char pages[MAX_DEPTH][PAGE] __attribute__((aligned(PAGE)));

static void submit_read(aio_context_t context, int fd, unsigned long slot, long serial)
{
	/* The four offsets are not neighbours, so sectors repeat and nothing merges. */
	struct iocb request = {
		.aio_data = slot,
		.aio_lio_opcode = IOCB_CMD_PREAD,
		.aio_fildes = (uint32_t)fd,
		.aio_buf = (uintptr_t)pages[slot],
		.aio_nbytes = PAGE,
		.aio_offset = serial % 4 * 16 * PAGE,
	};

	MUST(syscall(SYS_io_submit, context, 1, &(struct iocb *){ &request }));
}

/* DEVICE DEPTH COUNT: direct reads, DEPTH of them at a time. */
static void deep(char **arguments)
{
	const int fd = (int)MUST(open(arguments[0], O_RDONLY | O_DIRECT));
	const long depth = number(arguments[1]), count = number(arguments[2]);
	aio_context_t context = 0;
	long submitted = 0;

	MUST(prctl(PR_SET_NAME, "reader"));
	MUST(syscall(SYS_io_setup, depth, &context));
	for (; submitted < depth; submitted++)
		submit_read(context, fd, (unsigned long)submitted, submitted);
	for (long done = 0; done < count; done++) {
		struct io_event event = { 0 };

		MUST(syscall(SYS_io_getevents, context, 1, 1, &event, NULL));
		if (event.res != PAGE)
			errx(1, "a read failed");
		if (submitted < count)
			submit_read(context, fd, (unsigned long)event.data, submitted++);
	}
}

/* DEVICE FIRST COUNT: direct reads of 32 KiB, one after another. */
static void stretch(char **arguments)
{
	const int fd = (int)MUST(open(arguments[0], O_RDONLY | O_DIRECT));
	const long first = number(arguments[1]), size = 8 * PAGE;

	for (long done = 0; done < number(arguments[2]); done++)
		MUST(pread(fd, pages, size, (first + done) * size));
}

/* DEVICE read|write PAGES COUNT: direct I/O, one request after another. */
static void direct(char **arguments)
{
	const int fd = (int)MUST(open(arguments[0], O_RDWR | O_DIRECT));
	const size_t size = (size_t)number(arguments[2]) * PAGE;

	for (long i = 0; i < number(arguments[3]); i++) {
		if (!strcmp(arguments[1], "read"))
			MUST(read(fd, pages, size));
		else
			MUST(write(fd, pages, size));
	}
}

/* FILE ROUNDS: buffered writes, out of order so that they must be merged, then fsync. */
static void sync_writes(char **arguments)
{
	const int fd = (int)MUST(open(arguments[0], O_WRONLY | O_CREAT, 0600));

	MUST(prctl(PR_SET_NAME, "writer"));
	for (long round = 0; round < number(arguments[1]); round++) {
		for (long page = 0; page < 64; page++)
			MUST(pwrite(fd, pages[0], PAGE, (round * 64 + page * 7 % 64) * PAGE));
		MUST(fsync(fd));
	}
}

/*
 * DEVICE ROUNDS: twelve writes in each round, to a disk that takes eight at a time. The first nine
 * keep it busy, the next two wait in its queue, and the last joins those two into one.
 */
static void bridge(char **arguments)
{
	static const long order[] = { 4, 6, 8, 10, 12, 14, 16, 18, 20, 0, 2, 1 };
	enum { COUNT = sizeof(order) / sizeof(order[0]) };
	const int fd = (int)MUST(open(arguments[0], O_WRONLY | O_DIRECT));
	struct io_event events[COUNT];
	aio_context_t context = 0;

	MUST(prctl(PR_SET_NAME, "bridger"));
	MUST(syscall(SYS_io_setup, COUNT, &context));
	for (long round = 0; round < number(arguments[1]); round++) {
		for (size_t i = 0; i < COUNT; i++) {
			struct iocb request = {
				.aio_lio_opcode = IOCB_CMD_PWRITE,
				.aio_fildes = (uint32_t)fd,
				.aio_buf = (uintptr_t)pages[i],
				.aio_nbytes = PAGE,
				.aio_offset = (round * 32 + order[i]) * PAGE,
			};
			struct iocb *list[] = { &request };

			MUST(syscall(SYS_io_submit, context, 1, list));
		}
		MUST(syscall(SYS_io_getevents, context, COUNT, COUNT, events, NULL));
	}
}

/* Runs one of device-mapper's commands on the disk "test", with @target unless that is NULL. */
static void tell_mapper(unsigned long command, const char *target)
{
	struct {
		struct dm_ioctl header;
		struct dm_target_spec spec;
		char parameters[64];
	} request = {
		.header = { .version = { DM_VERSION_MAJOR },
			    .data_size = sizeof(request),
			    .data_start = sizeof(request.header),
			    .target_count = target != NULL,
			    .name = "test" },
		.spec = { .length = 8192, .target_type = "linear" },
	};
	const int control = (int)MUST(open("/dev/mapper/control", O_RDWR));

	if (target)
		snprintf(request.parameters, sizeof(request.parameters), "%s 0", target);
	MUST(ioctl(control, command, &request));
	close(control);
}

/* Makes /dev/dm-0 of the first 4 MiB of DISK. */
static void map(char **arguments)
{
	tell_mapper(DM_DEV_CREATE, NULL);
	tell_mapper(DM_TABLE_LOAD, arguments[0]);
	tell_mapper(DM_DEV_SUSPEND, NULL); /* Without a flag, this resumes. */
}

static void unmap(char **arguments)
{
	tell_mapper(DM_DEV_REMOVE, NULL);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "deep", 3, deep },	 { "stretch", 3, stretch },
		{ "direct", 4, direct }, { "sync", 2, sync_writes },
		{ "bridge", 2, bridge }, { "map", 1, map },
		{ "unmap", 0, unmap },	 { 0 },
	};

	return run_mode(modes, argc, argv);
}
