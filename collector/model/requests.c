// SPDX-License-Identifier: MIT
#include "model/requests.h"

#include <stdlib.h>
#include <string.h>

void requests_init(struct requests *requests, size_t disk_private_size)
{
	requests->disk_private_size = disk_private_size;
	map_init(&requests->by_id);
	map_init(&requests->disks);
	requests->last_disk_id = UINT64_MAX; /* no disk has this id */
}

void requests_destroy(struct requests *requests)
{
	map_destroy_and_free(&requests->by_id);
	map_destroy_and_free(&requests->disks);
}

struct disk *requests_disk_slowly(struct requests *requests, uint32_t id)
{
	/* A command to a controller has the disk id 0, which cannot be a map's key. */
	struct disk *disk = map_get(&requests->disks, (uint64_t)id + 1,
				    sizeof(*disk) + requests->disk_private_size);

	if (!disk->name[0])
		copy_text(disk->name, sizeof(disk->name), "(no disk)", SIZE_MAX);
	requests->last_disk = disk;
	requests->last_disk_id = id;
	return disk;
}

void requests_remove(struct requests *requests, const struct rs_request *described)
{
	free(requests_find(requests, described));
	map_remove(&requests->by_id, MAX(described->id, 1));
}

void disk_describe(struct disk *disk, const struct rs_disk *described)
{
	static const char *const stacked[] = { "dm-*", "md*", "bcache*", "drbd*", "nvme*", NULL };

	copy_text(disk->name, sizeof(disk->name), described->name, sizeof(described->name));
	disk->dev = described->dev;
	disk->is_stacked = matches_any(disk->name, stacked);
}

void request_requeue(struct request *request)
{
	request_leave_driver(request);
	request->requeues++;
}
