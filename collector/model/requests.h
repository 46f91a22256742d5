/* SPDX-License-Identifier: MIT */
/* Block requests, from their submission to their last completion. */
#ifndef MODEL_REQUESTS_H
#define MODEL_REQUESTS_H

#include "base/map.h"
#include "model/tasks.h"

struct submission {
	uint64_t time; /* 0 if there is none */
	uint32_t tid;
	uint32_t pid;
	char name[RS_COMM_SIZE];
	uint8_t name_size;
};

struct disk {
	char name[RS_DISK_NAME_SIZE];
	uint32_t dev;
	uint32_t depth; /* requests that the driver holds */
	struct submission flush_wanted;
	void *tracks; /* for the consumer */
};

/* One for each of the kernel's request structures, which it reuses. */
struct request {
	struct submission submission;
	struct disk *disk; /* set from the first issue to the end */
	bool is_in_driver;
	uint32_t requeues;
	int32_t error;
	uint64_t track; /* for the consumer */
};

struct requests {
	struct map by_id;
	struct map disks;
	struct disk *last_disk;
	uint64_t last_disk_id;
};

void requests_init(struct requests *requests);
void requests_destroy(struct requests *requests);

struct disk *requests_find_disk(struct requests *requests, uint32_t id) COLD;

static inline struct disk *requests_disk(struct requests *requests, uint32_t id)
{
	return id == requests->last_disk_id ? requests->last_disk :
					      requests_find_disk(requests, id);
}

static inline struct request *requests_get(struct requests *requests,
					   const struct rs_request *described)
{
	return map_get(&requests->by_id, MAX(described->id, 1), sizeof(struct request));
}

/* The first submission counts: later ones are the block layer moving it along. */
void request_submit(struct request *request, uint64_t time, const struct task *by);
void request_issue(struct request *request, struct disk *disk, const struct rs_request *described);
void request_requeue(struct request *request);

static inline void request_leave_driver(struct request *request)
{
	if (request->is_in_driver)
		request->disk->depth--;
	request->is_in_driver = false;
}

#endif
