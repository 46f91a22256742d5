/* SPDX-License-Identifier: MIT */
/* A service for groups: ids that stand for kernel addresses, which a trace must not reveal. */
#ifndef WRITER_OPAQUE_ID_H
#define WRITER_OPAQUE_ID_H

#include <stdint.h>

/* The secret behind a trace's ids. */
struct opaque_key {
	uint64_t halves[2];
};

/* Returns a key that no one can guess. It is the same throughout one run of the collector. */
struct opaque_key opaque_key_random(void);

/* Returns an id of 49 bits, which is always the same for one key and @address. */
uint64_t opaque_id(const struct opaque_key *key, uint64_t address);

#endif
