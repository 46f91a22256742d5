// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a bio points to its disk, as in older kernels. */
#include <linux/blkdev.h>

struct gendisk *test(struct bio *bio);

struct gendisk *test(struct bio *bio)
{
	return bio->bi_disk;
}
