// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

u64 test(struct perf_sample_data *data);

/* The same change left the address unset when it is 0. */
u64 test(struct perf_sample_data *data)
{
	return data->sample_flags;
}
