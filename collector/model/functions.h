/* SPDX-License-Identifier: MIT */
/* A cache of the kernel's function names, so that each address is looked up only once. */
#ifndef MODEL_FUNCTIONS_H
#define MODEL_FUNCTIONS_H

#include "base/map.h"
#include "model/static_strings.h"

/* Writes the function at @address to @name, as "NAME" or "NAME [MODULE]"; or "" if unknown. */
typedef void function_namer(void *context, uint64_t address, char *name, size_t room);

struct function {
	/* It belongs to a lock's implementation or to the tracing, so it is not the lock's user. */
	bool is_locking;
	/* It only spins, reads a clock or lets others run, so it has masked nothing itself. */
	bool is_passing_time;
	bool is_vmalloc; /* It is vmalloc(), or a relative or a part of that. */
	struct interned_id interned;
	char name[];
};

struct functions {
	struct map by_address;
	function_namer *namer;
	void *context;
};

/* @namer is called, with @context, for each new address. */
void functions_init(struct functions *functions, function_namer *namer, void *context);
void functions_destroy(struct functions *functions);

/* The slow path of functions_at(). */
struct function *functions_learn(struct functions *functions, uint64_t address) COLD;

/* Returns the function at @address, which may be "(unknown)". It belongs to @functions. */
static inline struct function *functions_at(struct functions *functions, uint64_t address)
{
	struct function *function = map_find(&functions->by_address, address)->pointer;

	if (likely(function))
		return function;
	return functions_learn(functions, address);
}

/*
 * Returns the function whose call returns to @address. It looks one byte back, since a call may be
 * a function's last instruction.
 */
static inline struct function *functions_caller(struct functions *functions, uint64_t address)
{
	return functions_at(functions, address - 1);
}

#endif
