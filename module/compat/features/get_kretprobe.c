// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kprobes.h>

void *test = get_kretprobe;
