// SPDX-License-Identifier: MIT
#include "model/static_strings.h"

const char *const static_strings[STR_COUNT] = { [STR_NONE] = "",
#define X(id, text) [STR_##id] = (text),
						STATIC_STRINGS(X)
#undef X
};

enum str_id static_string_find(struct text text)
{
	for (enum str_id word = STR_NONE + 1; text.size && word < STR_COUNT; word++)
		if (static_strings[word][0] == text.start[0] &&
		    text_equals(text, text_of(static_strings[word])))
			return word;
	return STR_NONE;
}
