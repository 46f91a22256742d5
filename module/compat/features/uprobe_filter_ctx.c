// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a uprobe's filter takes a context, as in older kernels. */
#include <linux/uprobes.h>

enum uprobe_filter_ctx test = UPROBE_FILTER_MMAP;
