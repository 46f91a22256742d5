// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a uprobe's handler takes a data argument. */
#include <linux/uprobes.h>

int test(struct uprobe_consumer *consumer, struct pt_regs *regs, __u64 *data);

int test(struct uprobe_consumer *consumer, struct pt_regs *regs, __u64 *data)
{
	return consumer->handler(consumer, regs, data);
}
