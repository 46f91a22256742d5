// SPDX-License-Identifier: MIT
#include "model/static_strings.h"

const char *const words[WORD_COUNT] = { [WORD_NONE] = "",
#define X(id, text) [WORD_##id] = (text),
					WORDS(X)
#undef X
};

enum word word_of(struct text text)
{
	for (enum word word = WORD_NONE + 1; text.size && word < WORD_COUNT; word++)
		if (words[word][0] == text.start[0] && text_equals(text, text_of(words[word])))
			return word;
	return WORD_NONE;
}
