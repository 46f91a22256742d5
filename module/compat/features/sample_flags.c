// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a perf sample has flags that say which of its fields are set. */
#include <linux/perf_event.h>

u64 test(struct perf_sample_data *data);

u64 test(struct perf_sample_data *data)
{
	return data->sample_flags;
}
