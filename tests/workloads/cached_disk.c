// SPDX-License-Identifier: MIT
/*
 * cached_disk IMAGE: serves a copy of the image as /dev/nbd0, behind a write cache that only a
 * flush empties. Files in the working folder control it:
 *
 *	stall	while it exists, a flush gets no answer; "stalled" is made when one has to wait
 *	fail	while it exists, a flush fails
 *	reset	is renamed to "after-reset", once it holds what a loss of power would leave
 */
#include <arpa/inet.h>
#include <endian.h>
#include <linux/nbd.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "workload.h"

#define BLOCK 1024

static char *cache, *medium;
static bool *is_dirty; /* by block */
static size_t size;
static int kernel; /* our end of the socket */

static bool exists(const char *name)
{
	return !access(name, F_OK);
}

static void answer(const struct nbd_request *request, int error)
{
	struct nbd_reply reply = { .magic = htonl(NBD_REPLY_MAGIC),
				   .error = htonl((uint32_t)error) };

	memcpy(reply.handle, request->handle, sizeof(reply.handle));
	MUST(write(kernel, &reply, sizeof(reply)));
}

static void flush(const struct nbd_request *request)
{
	if (exists("fail")) {
		answer(request, EIO);
		return;
	}
	for (size_t block = 0; block < size / BLOCK; block++) {
		if (is_dirty[block])
			memcpy(medium + block * BLOCK, cache + block * BLOCK, BLOCK);
		is_dirty[block] = false;
	}
	answer(request, 0);
}

static void transfer(const struct nbd_request *request)
{
	const size_t from = (size_t)be64toh(request->from), length = ntohl(request->len);

	if (ntohl(request->type) == NBD_CMD_WRITE) {
		MUST(recv(kernel, cache + from, length, MSG_WAITALL));
		memset(is_dirty + from / BLOCK, true, length / BLOCK);
		answer(request, 0);
	} else {
		answer(request, 0);
		MUST(write(kernel, cache + from, length));
	}
}

static void save_medium(void)
{
	const int fd = (int)MUST(open("reset", O_WRONLY));

	MUST(write(fd, medium, size));
	close(fd);
	MUST(rename("reset", "after-reset"));
}

/* The block layer sends one flush at a time. Reads and writes go on while that waits. */
static void serve(void)
{
	struct nbd_request request, flush_request;
	bool flush_waits = false;

	for (;;) {
		if (exists("reset"))
			save_medium();
		if (flush_waits && exists("stall")) {
			close((int)MUST(creat("stalled", 0600)));
		} else if (flush_waits) {
			flush(&flush_request);
			flush_waits = false;
		}
		if (!MUST(poll(&(struct pollfd){ kernel, POLLIN, 0 }, 1, 10)))
			continue;
		if (!MUST(recv(kernel, &request, sizeof(request), MSG_WAITALL)) ||
		    ntohl(request.type) == NBD_CMD_DISC)
			return;
		if (ntohl(request.type) == NBD_CMD_FLUSH) {
			flush_request = request;
			flush_waits = true;
		} else {
			transfer(&request);
		}
	}
}

static char *private_copy(int fd)
{
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);

	if (copy == MAP_FAILED)
		err(1, "mmap");
	return copy;
}

int main(int argc, char **argv)
{
	const int image = (int)MUST(open(argv[argc - 1], O_RDONLY));
	const int device = (int)MUST(open("/dev/nbd0", O_RDWR));
	int ends[2];

	size = (size_t)MUST((long)lseek(image, 0, SEEK_END));
	cache = private_copy(image);
	medium = private_copy(image);
	is_dirty = calloc(size / BLOCK, sizeof(*is_dirty));

	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	MUST(ioctl(device, NBD_SET_BLKSIZE, (long)BLOCK));
	MUST(ioctl(device, NBD_SET_SIZE, size));
	MUST(ioctl(device, NBD_SET_FLAGS, (long)(NBD_FLAG_HAS_FLAGS | NBD_FLAG_SEND_FLUSH)));
	MUST(ioctl(device, NBD_SET_SOCK, (long)ends[0]));
	kernel = ends[1];
	if (MUST(fork())) {
		close(device);
		serve();
	} else {
		close(kernel);
		ioctl(device, NBD_DO_IT);
	}
	return 0;
}
