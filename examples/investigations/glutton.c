// SPDX-License-Identifier: MIT
/*
 * Handles requests and pictures until the OOM killer ends it.
 * The fault: decode_picture() never frees its buffer.
 */
#include <stdlib.h>
#include <string.h>

/* An inlined function would have no frame of its own in the trace. */
#define NOINLINE __attribute__((noinline))

#define PICTURE_SIZE (8 << 20)

/* It is volatile so that the compiler keeps the allocations, which nothing reads. */
static char *volatile buffer;

static NOINLINE void read_request(void)
{
	buffer = malloc(200);
	free(buffer);
}

static NOINLINE void decode_picture(void)
{
	buffer = malloc(PICTURE_SIZE);
	if (buffer)
		memset(buffer, 1, PICTURE_SIZE);
}

int main(void)
{
	for (;;) {
		for (int i = 0; i < 10; i++)
			read_request();
		decode_picture();
	}
}
