/* SPDX-License-Identifier: MIT */
/* The collector's side of /dev/ringside. Functions that fail have said why. */
#ifndef CAPTURE_DEVICE_H
#define CAPTURE_DEVICE_H

#include "base/base.h"
#include "uapi/ring.h"

struct device {
	int fd;
	uint64_t token;
	uint32_t cpu_limit;
	uint32_t ring_size;
	const struct rs_cursor *heads;
	struct rs_cursor *tails;
	const uint8_t **rings; /* by CPU; NULL until mapped */
};

int device_open(struct device *device);
void device_close(struct device *device);

/* For the capture's owner. */
int device_map_cursors(struct device *device, uint32_t cpu_limit, uint32_t ring_size);
int device_map_ring(struct device *device, uint32_t cpu);

static inline bool device_has_ring(const struct device *device, uint32_t cpu)
{
	return __atomic_load_n(&device->heads[cpu].has_ring, __ATOMIC_ACQUIRE);
}

/* Barrier B in uapi/ring.h; pairs with the module's rs_ring_advance(). */
static inline uint32_t device_head(const struct rs_cursor *head)
{
	return __atomic_load_n(&head->position, __ATOMIC_ACQUIRE);
}

/* Barrier C in uapi/ring.h; pairs with the module's read_tail(). */
static inline void device_release(struct rs_cursor *tail, uint32_t position)
{
	__atomic_store_n(&tail->position, position, __ATOMIC_RELEASE);
}

#endif
