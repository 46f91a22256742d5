// SPDX-License-Identifier: MIT
#include "model/static_strings.h"

/* clang-format off */
const char *const static_strings[STR_COUNT] = {
	[STR_NONE] = "",
#define X(id, text) [STR_##id] = (text),
	STATIC_STRINGS(X)
#undef X
};
/* clang-format on */

enum str_id static_string_find(struct text text)
{
	if (!text.size)
		return STR_NONE;
	/* Comparing the first letters saves most calls of strlen(). */
	for (enum str_id id = STR_NONE + 1; id < STR_COUNT; id++)
		if (static_strings[id][0] == text.start[0] &&
		    text_equals(text, text_of(static_strings[id])))
			return id;
	return STR_NONE;
}
