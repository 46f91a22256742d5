// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if uprobe_register() returns a handle. */
#include <linux/uprobes.h>

void (*test)(void) = uprobe_unregister_sync;
