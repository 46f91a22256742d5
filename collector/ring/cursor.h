/* SPDX-License-Identifier: MIT */
/* The ordered accesses to a ring's head and tail. uapi/ring.h has the diagram of the barriers. */
#ifndef RING_CURSOR_H
#define RING_CURSOR_H

#include "base/base.h"
#include "uapi/ring.h"

/* Returns whether @head has a ring. The module allocates one when a CPU first comes online. */
static inline bool ring_exists(const struct rs_cursor *head)
{
	return __atomic_load_n(&head->has_ring, __ATOMIC_ACQUIRE);
}

/*
 * Returns the position up to which the ring holds whole records.
 * Barrier B; pairs with the module's rs_ring_advance().
 */
static inline uint32_t ring_load_head(const struct rs_cursor *head)
{
	return __atomic_load_n(&head->position, __ATOMIC_ACQUIRE);
}

/*
 * Lets the module overwrite everything before @position.
 * Barrier C; pairs with the module's read_tail().
 */
static inline void ring_store_tail(struct rs_cursor *tail, uint32_t position)
{
	__atomic_store_n(&tail->position, position, __ATOMIC_RELEASE);
}

#endif
