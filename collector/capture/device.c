// SPDX-License-Identifier: MIT
/* Opens, maps and closes the device, as uapi/ring.h describes it. */
#include "capture/device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *remedy_for(int error)
{
	if (error == EACCES || error == EPERM)
		return "Run ringside as root; a container must be given the device.";
	return "Mount devtmpfs on /dev, or run: mknod -m 600 " DEVICE_PATH
	       " c 10 $(awk '/ringside$/ { print $1 }' /proc/misc)";
}

int device_open(struct device *device)
{
	*device = (struct device){ .fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC) };
	if (device->fd >= 0 && !ioctl(device->fd, RS_IOC_TOKEN, &device->token))
		return 0;

	pr_err("cannot open " DEVICE_PATH ": %s.\n%s", strerror(errno), remedy_for(errno));
	device_close(device);
	return -1;
}

static size_t size_of_cursors(const struct device *device)
{
	return device->cpu_limit * sizeof(struct rs_cursor);
}

/* Maps one of the RS_AREA_* areas. Returns it, or NULL after saying why. */
static void *map_area(const struct device *device, uint32_t area, size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, device->fd,
			    (off_t)area << RS_AREA_SHIFT);

	if (memory != MAP_FAILED)
		return memory;
	pr_err("cannot map the rings: %s.\nGive a smaller --buffer.", strerror(errno));
	return NULL;
}

int device_map_cursors(struct device *device, uint32_t cpu_limit, uint32_t ring_size)
{
	device->cpu_limit = cpu_limit;
	device->ring_size = ring_size;
	device->rings = xcalloc(cpu_limit, sizeof(*device->rings));
	device->heads = map_area(device, RS_AREA_HEADS, size_of_cursors(device), PROT_READ);
	if (!device->heads)
		return -1;
	device->tails = map_area(device, RS_AREA_TAILS, size_of_cursors(device),
				 PROT_READ | PROT_WRITE);
	if (!device->tails)
		return -1;
	return 0;
}

int device_map_ring(struct device *device, uint32_t cpu)
{
	device->rings[cpu] = map_area(device, RS_AREA_RING(cpu), device->ring_size, PROT_READ);
	if (!device->rings[cpu])
		return -1;
	return 0;
}

static void unmap(const void *memory, size_t size)
{
	if (memory)
		munmap((void *)memory, size);
}

/* Each mapping holds a reference to the file, so the capture ends only once they are gone too. */
void device_close(struct device *device)
{
	for (uint32_t cpu = 0; cpu < device->cpu_limit; cpu++)
		unmap(device->rings[cpu], device->ring_size);
	unmap(device->heads, size_of_cursors(device));
	unmap(device->tails, size_of_cursors(device));
	free((void *)device->rings);
	if (device->fd >= 0)
		close(device->fd);
	*device = (struct device){ .fd = -1 };
}
