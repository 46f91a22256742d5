/* SPDX-License-Identifier: MIT */
/* The GNU build id of an ELF file, which tells one build of a program from another. */
#ifndef MODEL_BUILD_ID_H
#define MODEL_BUILD_ID_H

#include <string.h>

#include "base/text.h"

#define MAX_BUILD_ID 32

struct build_id {
	uint8_t size; /* 0 if the file has no build id */
	uint8_t bytes[MAX_BUILD_ID];
};

/* Returns the id's bytes. They belong to @id. */
static inline struct text build_id_text(const struct build_id *id)
{
	return (struct text){ (const char *)id->bytes, id->size };
}

/* Returns a copy of @bytes, or an empty id if there are more than MAX_BUILD_ID of them. */
static inline struct build_id build_id_of(struct text bytes)
{
	struct build_id id = { 0 };

	if (bytes.size && bytes.size <= MAX_BUILD_ID) {
		id.size = (uint8_t)bytes.size;
		memcpy(id.bytes, bytes.start, bytes.size);
	}
	return id;
}

#endif
