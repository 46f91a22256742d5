/* SPDX-License-Identifier: MIT */
/*
 * A cache of the symbols and unwind tables of the programs and libraries that traced processes have
 * mapped. A file's are read when first needed.
 */
#ifndef SYMBOLS_BINARIES_H
#define SYMBOLS_BINARIES_H

#include "symbols/cfi.h"
#include "symbols/exidx.h"
#include "symbols/mapped_files.h"

#define MAX_BINARIES 256

struct binary {
	uint64_t last_use; /* by binaries.uses */
	uint64_t used_at; /* by binaries.time */
	uint32_t failed_tgid; /* the process through which it has just proved unreadable, or 0 */
	struct errand errand; /* that reads the tables */
	size_t size; /* roughly, of the tables */

	/* These are empty until the file has been read. */
	bool is_loaded;
	struct elf_file elf;
	struct elf_functions functions;
	struct cfi *cfi;
	struct exidx exidx;
	struct map code; /* the chunks that binaries_read_code() has read, by their number + 1 */
};

struct binaries {
	struct map by_key; /* struct binary, by its mapped_file's key */
	bool unwinds; /* load unwind tables, and not only symbols */
	size_t size; /* of all */
	uint64_t uses; /* counts the calls of binaries_load() */
	uint64_t time; /* of the last sweep for unused tables */
	unsigned int late_loads; /* counts the files that were read only after they were needed */
};

void binaries_init(struct binaries *binaries, bool unwinds);
void binaries_destroy(struct binaries *binaries);

/*
 * Returns the binary of @mapping, which is lent until binaries_trim() or binaries_sweep(). It has
 * no tables if its file is unreadable, or is slow to answer.
 */
struct binary *binaries_load(struct binaries *binaries, const struct mapping *mapping);

/* Reads the halfword of code at @address in @mapping. Returns false if the file is unreadable. */
bool binaries_read_code(struct binaries *binaries, const struct mapping *mapping, uint64_t address,
			uint16_t *halfword);

/* Frees the binaries that were used longest ago, until the rest are within the cache's bounds. */
void binaries_trim(struct binaries *binaries);

/* Takes the tables that have come late, and frees those that are long unused. Call it regularly. */
void binaries_sweep(struct binaries *binaries, uint64_t time);

#endif
