// SPDX-License-Identifier: MIT
/*
 * Clears a screen of a million pixels, over and over.
 * The fault: it calls memset() once for each pixel.
 */
#include <stdint.h>
#include <string.h>

/* An inlined function would have no frame of its own in the trace. */
#define NOINLINE __attribute__((noinline))

#define PIXELS (1024 * 1024)

static uint32_t screen[PIXELS];
static char status_line[256];

/* The sizes are volatile so that the compiler cannot replace memset() with plain stores. */
static volatile size_t pixel_size = sizeof(screen[0]);
static volatile size_t line_size = sizeof(status_line);

static NOINLINE void clear_pixel(uint32_t *pixel)
{
	memset(pixel, 0, pixel_size);
}

static NOINLINE void clear_status(void)
{
	memset(status_line, ' ', line_size);
}

int main(void)
{
	for (;;) {
		for (size_t i = 0; i < PIXELS; i++) {
			clear_pixel(&screen[i]);
			if (i % 128 == 0)
				clear_status();
		}
	}
}
