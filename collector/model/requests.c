// SPDX-License-Identifier: MIT
#include "model/requests.h"

#include <stdlib.h>
#include <string.h>

void requests_init(struct requests *requests, size_t disk_private_size,
		   void (*init_disk)(struct disk *disk))
{
	requests->init_disk = init_disk;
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
	struct map_entry *entry = map_insert(&requests->disks, (uint64_t)id + 1);
	struct disk *disk = entry->pointer;

	if (!disk) {
		disk = xcalloc(1, sizeof(*disk) + requests->disk_private_size);
		entry->pointer = disk;
		if (requests->init_disk)
			requests->init_disk(disk);
	}
	if (!disk->name[0])
		copy_text(disk->name, sizeof(disk->name), "(no disk)", SIZE_MAX);
	requests->last_disk = disk;
	requests->last_disk_id = id;
	return disk;
}

/* A map's key cannot be 0. */
static uint64_t key_of(uint64_t id)
{
	return MAX(id, 1);
}

struct request *requests_get_slowly(struct requests *requests, uint64_t id)
{
	struct request *request = map_get(&requests->by_id, key_of(id), sizeof(*request));

	*requests_recent(requests, key_of(id)) = (struct recent_request){ key_of(id), request };
	return request;
}

struct request *requests_find(const struct requests *requests, const struct rs_request *described)
{
	return map_find(&requests->by_id, key_of(described->id))->pointer;
}

void requests_remove(struct requests *requests, const struct rs_request *described)
{
	requests_recent(requests, key_of(described->id))->request = NULL;
	free(requests_find(requests, described));
	map_remove(&requests->by_id, key_of(described->id));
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
