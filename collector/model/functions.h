/* SPDX-License-Identifier: MIT */
/* The kernel's functions by address. The source is asked about each only once. */
#ifndef MODEL_FUNCTIONS_H
#define MODEL_FUNCTIONS_H

#include "base/map.h"
#include "model/static_strings.h"

/* Names the function at an address, as "NAME" or "NAME [MODULE]", or leaves "". */
typedef void function_namer(void *context, uint64_t address, char *name, size_t room);

struct function {
	bool is_locking; /* it takes a lock for its caller, or is part of the tracing */

	struct interned_id interned;

	char name[];
};

struct functions {
	struct map by_address;
	function_namer *namer;
	void *context;
};

void functions_init(struct functions *functions, function_namer *namer, void *context);
void functions_destroy(struct functions *functions);

struct function *functions_learn(struct functions *functions, uint64_t address) COLD;

static inline struct function *functions_at(struct functions *functions, uint64_t address)
{
	struct function *function = map_find(&functions->by_address, address)->pointer;

	return likely(function) ? function : functions_learn(functions, address);
}

/* The call itself, just before the address that it returns to, is surely in the caller. */
static inline struct function *functions_caller(struct functions *functions, uint64_t address)
{
	return functions_at(functions, address - 1);
}

#endif
