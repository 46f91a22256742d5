/* SPDX-License-Identifier: MIT */
#ifndef RENDERING_H
#define RENDERING_H

/*
 * Decodes a whole trace with protobuf-c, inflating where it must, and returns it as text, as in
 * "packet{timestamp=1 ringside{is_whole=1}}". A field that the schema lacks fails the test.
 */
char *render_trace(int fd);

#endif
