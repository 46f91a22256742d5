// SPDX-License-Identifier: MIT
/* Copies a raw stack out of the ring, for the event that will need it later. */
#include "symbols/raw_stack.h"

#include <stdlib.h>
#include <string.h>

struct raw_stack *raw_stack_dup(const struct raw_stack *view)
{
	const size_t size = (view->fields.kernel_count + view->fields.user_count) *
			    sizeof(uint64_t);
	/* Not xcalloc(): every byte is about to be written, and there may be 32 KiB. */
	struct raw_stack *raw = malloc(sizeof(*raw) + size + view->fields.copied);

	if (!raw)
		out_of_memory();
	*raw = *view;
	raw->words = memcpy(raw + 1, view->words, size);
	if (view->fields.copied)
		raw->copy = memcpy((uint8_t *)(raw + 1) + size, view->copy, view->fields.copied);
	return raw;
}
