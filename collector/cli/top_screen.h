/* SPDX-License-Identifier: MIT */
/* Shows the frames of `top`: on a terminal in place, or one after another as text or JSON. */
#ifndef CLI_TOP_SCREEN_H
#define CLI_TOP_SCREEN_H

#include <termios.h>

#include "top/frame.h"

struct screen {
	/* The caller sets these, and zeroes the rest. */
	bool is_json;
	size_t top; /* the rows of each table; 0 for as many as suit */

	bool redraws; /* Each frame replaces the last. */
	bool has_keys;
	struct termios saved; /* if ->has_keys */
	uint64_t origin; /* the capture's start */
};

/* If there is a terminal, these take it over and give it back. */
void screen_open(struct screen *screen, uint64_t origin);
void screen_close(struct screen *screen);

/* Returns the next key that has been pressed, or 0. It does not wait. */
char screen_key(const struct screen *screen);

/* Shows the period of @load that ends at @time. */
void screen_show(const struct screen *screen, const struct load *load, uint64_t time,
		 const struct frame_options *options);

#endif
