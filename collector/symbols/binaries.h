/* SPDX-License-Identifier: MIT */
/*
 * The programs and libraries that processes have mapped. A file's tables are read
 * when they are first needed. No file stays open for long, so its disk can be unmounted.
 */
#ifndef SYMBOLS_BINARIES_H
#define SYMBOLS_BINARIES_H

#include "base/map.h"
#include "symbols/cfi.h"
#include "symbols/exidx.h"
#include "uapi/events.h"

#define VDSO_PATH "[vdso]"

struct binary {
	uint32_t number;
	char *path; /* as its process sees it */
	struct build_id build_id;
	uint64_t inode; /* tells the file, if there is no build id */
	struct elf_file elf; /* with no segments if the file could not be read */

	int fd;
	uint64_t used_at;
	uint32_t failed_for; /* the last process through which it could not be opened */
	bool is_loaded;
	struct elf_functions functions;
	struct cfi *cfi; /* may be NULL */
	struct exidx exidx;
	struct map code; /* the pieces that have been read */
};

struct binaries {
	struct binary **all;
	uint32_t count;
	struct map by_identity;
	bool unwinds;
	uint32_t open_count;
	uint64_t time;
};

void binaries_init(struct binaries *binaries, bool unwinds);
void binaries_destroy(struct binaries *binaries);

/* Returns the number of the file in @mapping. Either the build id or the inode may be missing. */
uint32_t binaries_add(struct binaries *binaries, const struct rs_mapping *mapping, const char *path,
		      struct build_id build_id, uint64_t inode);

/* Returns the mapping's binary, with its tables if they can be had. */
struct binary *binaries_load(struct binaries *binaries, const struct rs_mapping *mapping);

/* Reads a halfword of the code that is mapped at @address. */
bool binaries_read_code(struct binaries *binaries, const struct rs_mapping *mapping,
			uint64_t address, uint16_t *halfword);

/* Lets go of the files and tables that have not been used lately. */
void binaries_rest(struct binaries *binaries, uint64_t time);

#endif
