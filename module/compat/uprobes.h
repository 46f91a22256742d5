/* SPDX-License-Identifier: GPL-2.0-only */
/* Uprobes changed in 6.12, and their handlers again in 6.13. */
#ifndef RS_COMPAT_UPROBES_H
#define RS_COMPAT_UPROBES_H

#include <linux/uprobes.h>

#include "detected.h"

#ifdef RS_HAVE_UPROBE_DATA
#define RS_UPROBE_DATA , __u64 *data
#else
#define RS_UPROBE_DATA
#endif

#ifdef RS_HAVE_UPROBE_FILTER_CTX
#define RS_UPROBE_CONTEXT enum uprobe_filter_ctx context,
#else
#define RS_UPROBE_CONTEXT
#endif

/* 32-bit ARM's uretprobes go back to a Thumb caller in ARM state, which kills it. */
#define RS_HAS_USER_RETURNS (!IS_ENABLED(CONFIG_ARM))

struct rs_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	struct uprobe *handle;
};

#ifdef RS_HAVE_UPROBE_HANDLE
static inline int rs_uprobe_register(struct rs_uprobe *probe)
{
	probe->handle = uprobe_register(probe->inode, probe->offset, 0, &probe->consumer);
	return PTR_ERR_OR_ZERO(probe->handle);
}

static inline void rs_uprobe_unregister(struct rs_uprobe *probe)
{
	uprobe_unregister_nosync(probe->handle, &probe->consumer);
	uprobe_unregister_sync();
}
#else
static inline int rs_uprobe_register(struct rs_uprobe *probe)
{
	return uprobe_register(probe->inode, probe->offset, &probe->consumer);
}

static inline void rs_uprobe_unregister(struct rs_uprobe *probe)
{
	uprobe_unregister(probe->inode, probe->offset, &probe->consumer);
}
#endif

#endif
