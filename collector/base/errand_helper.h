/* SPDX-License-Identifier: MIT */
/* The process that runs errands, and what errand.c sends to it. */
#ifndef BASE_ERRAND_HELPER_H
#define BASE_ERRAND_HELPER_H

#include <sys/socket.h>

#include "base/errand.h"

/* A message ends where its request does. */
struct errand_message {
	errand_fn *function;
	uint64_t subject;
	uint64_t request[MAX_ERRAND_REQUEST / sizeof(uint64_t)];
};

/* The descriptors that come with a message. The pipe gets one byte if the errand succeeds. */
enum { ERRAND_OUTPUT, ERRAND_PIPE, ERRAND_FDS };

union errand_control {
	struct cmsghdr header;
	char room[CMSG_SPACE(ERRAND_FDS * sizeof(int))];
};

/* Turns a new child into the helper. It serves @socket until the other end is closed. */
void errand_helper_run(int socket) __attribute__((noreturn));

#endif
