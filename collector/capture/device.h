/* SPDX-License-Identifier: MIT */
/* Opens /dev/ringside and maps its rings. A function returns 0, or -1 after saying why. */
#ifndef CAPTURE_DEVICE_H
#define CAPTURE_DEVICE_H

#include "base/base.h"
#include "uapi/ring.h"

#define DEVICE_PATH "/dev/" RS_DEVICE_NAME
/* Applications write their markers to this other device. */
#define MARKER_PATH DEVICE_PATH "-marker"

struct device {
	int fd;
	uint64_t token; /* names this open file in netlink requests */
	uint32_t cpu_limit; /* CPU numbers are below this; 0 until the cursors are mapped */
	uint32_t ring_size;
	const struct rs_cursor *heads; /* by CPU */
	struct rs_cursor *tails; /* by CPU */
	const uint8_t **rings; /* by CPU; each is NULL until it is mapped */
};

/* Opens the device and reads its token. */
int device_open(struct device *device);

/* Unmaps everything and closes the device, which ends a capture that it owns. */
void device_close(struct device *device);

/* Maps all CPUs' heads and tails. Only the capture's owner may. */
int device_map_cursors(struct device *device, uint32_t cpu_limit, uint32_t ring_size);

/* Maps @cpu's ring, once ring_exists() says that there is one. */
int device_map_ring(struct device *device, uint32_t cpu);

#endif
