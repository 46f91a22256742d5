// SPDX-License-Identifier: GPL-2.0-only
#include <linux/uprobes.h>

enum uprobe_filter_ctx test = UPROBE_FILTER_MMAP;
