/* SPDX-License-Identifier: MIT */
/* Shows a trace as text, so that a test can say what it expects to find in it. */
#ifndef RENDERING_H
#define RENDERING_H

#include <stddef.h>

/*
 * Decodes the trace in @fd with protobuf-c, inflating where it must. Returns the packets from byte
 * @start on, one on each line, for the caller to free. A field that the schema lacks fails the
 * test.
 *
 * A message reads "ringside{is_whole=1}". Interned strings and named tracks are shown by their text
 * and not their id. A debug annotation reads @name=1, @name=true, @name='interned' or
 * @name="inline".
 */
char *render_trace(int fd, size_t start);

#endif
