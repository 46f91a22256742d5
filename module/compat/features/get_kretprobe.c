// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if get_kretprobe() exists. */
#include <linux/kprobes.h>

void *test = get_kretprobe;
