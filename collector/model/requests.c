// SPDX-License-Identifier: MIT
#include "model/requests.h"

#include <string.h>

void requests_init(struct requests *requests)
{
	map_init(&requests->by_id);
	map_init(&requests->disks);
	requests->last_disk_id = UINT64_MAX;
}

void requests_destroy(struct requests *requests)
{
	map_destroy_and_free(&requests->by_id);
	map_destroy_and_free(&requests->disks);
}

struct disk *requests_find_disk(struct requests *requests, uint32_t id)
{
	/* Commands to a controller have no disk, and the id 0. */
	struct disk *disk = map_get(&requests->disks, (uint64_t)id + 1, sizeof(*disk));

	if (!disk->name[0])
		copy_text(disk->name, sizeof(disk->name), "(no disk)", SIZE_MAX);
	requests->last_disk = disk;
	requests->last_disk_id = id;
	return disk;
}

void request_submit(struct request *request, uint64_t time, const struct task *by)
{
	if (request->submission.time)
		return;
	request->submission = (struct submission){
		.time = time, .tid = by->tid, .pid = by->tgid, .name_size = by->name_size
	};
	memcpy(request->submission.name, by->name, sizeof(by->name));
}

void request_issue(struct request *request, struct disk *disk, const struct rs_request *described)
{
	/* A flush is the block layer's own request, on behalf of whoever asked first. */
	if (described->op == RS_OP_FLUSH && !request->disk && disk->flush_wanted.time) {
		request->submission = disk->flush_wanted;
		disk->flush_wanted.time = 0;
	}
	request->disk = disk;
	request->is_in_driver = true;
	disk->depth++;
}

void request_requeue(struct request *request)
{
	request_leave_driver(request);
	request->requeues++;
}
