// SPDX-License-Identifier: MIT
#include "writer/flush.h"

#include "writer/hooks.h"

void flush_groups(struct writer *writer, uint64_t time)
{
	call_hooks(flush, writer, time);
	bundles_write(writer);
}

void flush_pending(struct writer *writer, uint64_t time)
{
	writer->events_until_flush = EVENTS_PER_FLUSH;
	flush_groups(writer, time);
	/* Once the interned ids are void, the resolver's frames and callstacks can go too. */
	if (tracks_limit_texts(&writer->tracks, time))
		resolver_reset(&writer->resolver);
	resolver_take_late_tables(&writer->resolver);
}
