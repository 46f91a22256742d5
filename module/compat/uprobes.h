/* SPDX-License-Identifier: GPL-2.0-only */
/* One interface to uprobes, whose registration changed in 6.12 and whose handlers did in 6.13. */
#ifndef RS_COMPAT_UPROBES_H
#define RS_COMPAT_UPROBES_H

#include <linux/uprobes.h>

#include "detected.h"

/* The last parameter of a handler, on kernels that have it. */
#ifdef RS_HAVE_UPROBE_DATA
#define RS_UPROBE_DATA , __u64 *data
#else
#define RS_UPROBE_DATA
#endif

/* The second parameter of a filter, on kernels that have it. */
#ifdef RS_HAVE_UPROBE_FILTER_CTX
#define RS_UPROBE_CONTEXT enum uprobe_filter_ctx context,
#else
#define RS_UPROBE_CONTEXT
#endif

/*
 * The caller fills in all but @handle. rs_uprobe_register() returns 0 or a negative errno.
 * After any number of rs_uprobe_unregister(), one rs_uprobes_sync() must precede their freeing.
 */
struct rs_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	loff_t semaphore; /* of a USDT probe, or 0 */
	struct uprobe *handle;
};

#ifdef RS_HAVE_UPROBE_HANDLE
static inline int rs_uprobe_register(struct rs_uprobe *probe)
{
	probe->handle = uprobe_register(probe->inode, probe->offset, probe->semaphore,
					&probe->consumer);
	return PTR_ERR_OR_ZERO(probe->handle);
}

static inline void rs_uprobe_unregister(struct rs_uprobe *probe)
{
	uprobe_unregister_nosync(probe->handle, &probe->consumer);
}

static inline void rs_uprobes_sync(void)
{
	uprobe_unregister_sync();
}
#else
static inline int rs_uprobe_register(struct rs_uprobe *probe)
{
	return uprobe_register_refctr(probe->inode, probe->offset, probe->semaphore,
				      &probe->consumer);
}

static inline void rs_uprobe_unregister(struct rs_uprobe *probe)
{
	uprobe_unregister(probe->inode, probe->offset, &probe->consumer);
}

static inline void rs_uprobes_sync(void)
{
}
#endif

#endif
