// SPDX-License-Identifier: MIT
#include "import/hrtimers.h"

#include <stdlib.h>

/* A timer that is cancelled is never forgotten. */
#define MAX_HRTIMERS 65536

void hrtimers_start(struct map *timers, uint64_t timer, uint64_t expires)
{
	uint64_t *kept;

	if (timers->count == MAX_HRTIMERS) {
		map_destroy_and_free(timers);
		map_init(timers);
	}
	kept = map_get(timers, MAX(timer, 1), sizeof(*kept));
	*kept = expires;
}

uint64_t hrtimers_expire(struct map *timers, uint64_t timer, uint64_t now, uint64_t time)
{
	uint64_t *expires = map_find(timers, MAX(timer, 1))->pointer;
	uint64_t due = 0;

	if (expires && time + *expires > now)
		due = time + *expires - now;
	free(expires);
	map_remove(timers, MAX(timer, 1));
	return due;
}
