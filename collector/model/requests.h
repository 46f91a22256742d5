/* SPDX-License-Identifier: MIT */
/* Follows block requests from their submission to their last completion. */
#ifndef MODEL_REQUESTS_H
#define MODEL_REQUESTS_H

#include <string.h>

#include "base/map.h"
#include "model/tasks.h"

/* Who submitted a request, and when. It is a copy, since the task may be gone before the issue. */
struct submission {
	uint64_t time; /* 0 if there is none */
	uint32_t tid;
	uint32_t name_serial;
	uint32_t pid;
	char name[RS_COMM_SIZE];
};

struct disk {
	char name[RS_DISK_NAME_SIZE];
	uint32_t dev; /* the kernel's dev_t */
	bool is_stacked; /* any bios that it takes go on to other disks, and are seen again there */
	uint32_t depth; /* how many requests the driver holds */
	struct submission flush_wanted; /* the first request that waits for the next flush */
	uint64_t private[]; /* see disk_private() */
};

/*
 * There is one for each of the kernel's request structures, and it is reused as that is. A bio has
 * one only until it ends, since the next may be anywhere in memory.
 */
struct request {
	struct disk *disk; /* set from the first issue to the end */
	uint64_t track; /* the uuid of the track that has its slice, or 0 */
	uint32_t requeues;
	int32_t error; /* the last negative errno of any of its parts, or 0 */
	uint32_t bio_bytes; /* a bio's size, which it no longer tells at its completion */
	bool is_in_driver;
	struct submission submission;
};

#define RECENT_REQUEST_BITS 6

struct recent_request {
	uint64_t id;
	struct request *request; /* NULL if the entry is unused */
};

struct requests {
	/* The kernel reuses few request structures, so most are found here without a search. */
	struct recent_request recent[1 << RECENT_REQUEST_BITS];
	struct map by_id;
	struct map disks; /* by 1 + their id */
	struct disk *last_disk; /* the one that was last looked up */
	uint64_t last_disk_id;
	size_t disk_private_size;
	void (*init_disk)(struct disk *disk);
};

/*
 * Makes an empty table, in which each disk will have a private area of @disk_private_size bytes.
 * @init_disk is called with each new disk, unless it is NULL.
 */
void requests_init(struct requests *requests, size_t disk_private_size,
		   void (*init_disk)(struct disk *disk));

/* Frees every request and disk, but nothing that a private area points to. */
void requests_destroy(struct requests *requests);

/* Returns the disk's private area, which starts as zeros and belongs to the table's owner. */
static inline void *disk_private(struct disk *disk)
{
	return disk->private;
}

/* The slow path of requests_disk(). */
struct disk *requests_disk_slowly(struct requests *requests, uint32_t id) COLD;

/* Returns the disk, and adds one called "(no disk)" if there is none. The table owns it. */
static inline struct disk *requests_disk(struct requests *requests, uint32_t id)
{
	if (id == requests->last_disk_id)
		return requests->last_disk;
	return requests_disk_slowly(requests, id);
}

/* Returns the cache's entry for @id, which may hold another request. */
static inline struct recent_request *requests_recent(struct requests *requests, uint64_t id)
{
	return &requests->recent[id * HASH_MULTIPLIER >> (64 - RECENT_REQUEST_BITS)];
}

/* The slow path of requests_get(). */
struct request *requests_get_slowly(struct requests *requests, uint64_t id)
	__attribute__((returns_nonnull));

/* Returns the request, and adds a zeroed one if there is none. The table owns it. */
static inline struct request *requests_get(struct requests *requests,
					   const struct rs_request *described)
{
	const struct recent_request *recent = requests_recent(requests, described->id);

	if (likely(recent->id == described->id && recent->request))
		return recent->request;
	return requests_get_slowly(requests, described->id);
}

/* Returns the request, or NULL if there is none. */
struct request *requests_find(const struct requests *requests, const struct rs_request *described);

/* Frees the request, if there is one. */
void requests_remove(struct requests *requests, const struct rs_request *described);

/* Gives a disk the name and the number in @described. */
void disk_describe(struct disk *disk, const struct rs_disk *described);

/* Records the first submission only: later ones are the block layer moving the request along. */
static inline void request_submit(struct request *request, uint64_t time, const struct task *by)
{
	struct submission *submission = &request->submission;

	if (submission->time)
		return;
	submission->time = time;
	submission->tid = by->tid;
	submission->name_serial = by->name_serial;
	submission->pid = by->tgid;
	memcpy(submission->name, by->name, sizeof(by->name));
}

/* Hands the request to the driver of @disk. */
static inline void request_issue(struct request *request, struct disk *disk,
				 const struct rs_request *described)
{
	/* The block layer makes a flush itself. It is credited to the task that first wanted it. */
	if (unlikely(described->op == RS_OP_FLUSH) && !request->disk && disk->flush_wanted.time) {
		request->submission = disk->flush_wanted;
		disk->flush_wanted.time = 0;
	}
	request->disk = disk;
	request->is_in_driver = true;
	disk->depth++;
}

/* Makes the request ready for its next use. */
static inline void request_forget(struct request *request)
{
	/* The rest of a submission means nothing without its time. */
	memset(request, 0, offsetof(struct request, submission.tid));
}

/* Takes the request back from the driver, and counts that. */
void request_requeue(struct request *request);

/* Takes the request out of its disk's depth, if it was counted there. */
static inline void request_leave_driver(struct request *request)
{
	if (likely(request->is_in_driver))
		request->disk->depth--;
	request->is_in_driver = false;
}

#endif
