// SPDX-License-Identifier: MIT
/* Handles pictures until it is killed. */
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noinline))
#define PICTURE_SIZE (8 << 20)

static char *volatile last;

static KEPT void read_request(void)
{
	last = malloc(200);
	free(last);
}

static KEPT void decode_picture(void)
{
	last = malloc(PICTURE_SIZE);
	if (last)
		memset(last, 1, PICTURE_SIZE);
}

int main(void)
{
	for (;;) {
		for (int i = 0; i < 10; i++)
			read_request();
		decode_picture();
	}
}
