/* SPDX-License-Identifier: MIT */
/* A number in a file, as --poll names it: NAME=FILE[#WHICH][@PERIOD]. */
#ifndef CAPTURE_POLLED_FILE_H
#define CAPTURE_POLLED_FILE_H

#include "base/text.h"
#include "uapi/events.h"

#define MAX_POLLS 32
#define MAX_POLL_NAME 100

/* The texts point into the option's value. */
struct polled_file {
	struct text name;
	struct text path;
	struct text which; /* a word that precedes the number, or its place from 1; may be empty */
	uint64_t period; /* in ns */
};

/* Parses a value of --poll. Returns 0, or -1 after saying why. */
int polled_file_parse(struct polled_file *file, const char *text);

/* Checks that the file is there, and safe to read. Returns 0, or -1 after saying why. */
int polled_file_check(const struct polled_file *file);

/* Finds the number that @which means in a file's @contents. Returns false if there is none. */
bool find_reading(struct rs_reading *reading, const char *contents, struct text which);

#endif
