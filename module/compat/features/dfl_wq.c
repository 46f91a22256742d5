// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if system_unbound_wq has its newer name. */
#include <linux/workqueue.h>

void *test = &system_dfl_wq;
