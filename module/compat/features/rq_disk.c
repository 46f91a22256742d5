// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a request points to its disk, as in older kernels. */
#include <linux/blk-mq.h>
#include <linux/blkdev.h>

struct gendisk *test(struct request *rq);

struct gendisk *test(struct request *rq)
{
	return rq->rq_disk;
}
