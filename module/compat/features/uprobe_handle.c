// SPDX-License-Identifier: GPL-2.0-only
#include <linux/uprobes.h>

void (*test)(void) = uprobe_unregister_sync;
