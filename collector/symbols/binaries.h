/* SPDX-License-Identifier: MIT */
/*
 * The programs and libraries that traced processes have mapped. A file's symbols and unwind tables
 * are read when first needed. No file stays open for long, so that its disk can be unmounted.
 */
#ifndef SYMBOLS_BINARIES_H
#define SYMBOLS_BINARIES_H

#include "base/map.h"
#include "symbols/cfi.h"
#include "symbols/exidx.h"
#include "uapi/events.h"

#define VDSO_PATH "[vdso]"

struct binary {
	uint32_t number; /* its index in binaries.all, which an rs_mapping holds */
	char *path; /* as its process sees it */
	struct build_id build_id;
	uint64_t inode; /* identifies the file if it has no build id */
	struct elf_file elf; /* has no segments if the file could not be read */

	int fd; /* -1 while it is closed */
	uint64_t used_at;
	uint32_t failed_tgid; /* the last process through which it could not be opened */

	bool is_loaded; /* the members below have been read */
	struct elf_functions functions;
	struct cfi *cfi; /* may be NULL */
	struct exidx exidx;
	struct map code; /* the chunks that binaries_read_code() has read, by their number + 1 */
};

struct binaries {
	struct binary **all;
	uint32_t count;
	struct map by_identity; /* by a hash of the path, and of the build id or the inode */
	bool unwinds; /* load unwind tables, and not only symbols */
	uint32_t open_count;
	uint64_t time; /* of the last sweep for unused files */
};

void binaries_init(struct binaries *binaries, bool unwinds);
void binaries_destroy(struct binaries *binaries);

/*
 * Returns the number of the file at @path, which @mapping maps. A new file is opened at once, in
 * case it is deleted. @build_id may be empty, and @inode may be 0.
 */
uint32_t binaries_add(struct binaries *binaries, const struct rs_mapping *mapping, const char *path,
		      struct build_id build_id, uint64_t inode);

/* Returns the binary of @mapping, which @binaries owns. An unreadable one has no tables. */
struct binary *binaries_load(struct binaries *binaries, const struct rs_mapping *mapping);

/* Reads the halfword of code at @address in @mapping. Returns false if the file is unreadable. */
bool binaries_read_code(struct binaries *binaries, const struct rs_mapping *mapping,
			uint64_t address, uint16_t *halfword);

/* Closes the files, and frees the tables, that have not been used lately. Call it regularly. */
void binaries_expire(struct binaries *binaries, uint64_t time);

#endif
