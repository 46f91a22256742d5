/* SPDX-License-Identifier: MIT */
/*
 * The functions of libdw and libelf, which are loaded only when they are needed. With the libraries
 * that they bring, they would be a sixth of the memory of a recording that has no stacks.
 */
#ifndef SYMBOLS_LIBDW_H
#define SYMBOLS_LIBDW_H

#include "base/base.h"

/* Fills in libdw, unless that has been done. Returns false if the library cannot be had. */
bool libdw_load(void);

/* Does libdw_load(). Returns 0, or -1 after saying that @feature needs the library. */
int libdw_require(const char *feature);

#if WITH_LIBDW
#include <elfutils/libdwelf.h>

/* clang-format off */
#define LIBDW_FUNCTIONS(X) \
	X(dwarf_addrdie) \
	X(dwarf_attr) \
	X(dwarf_attr_integrate) \
	X(dwarf_begin_elf) \
	X(dwarf_cfi_addrframe) \
	X(dwarf_cfi_end) \
	X(dwarf_diename) \
	X(dwarf_end) \
	X(dwarf_filesrc) \
	X(dwarf_formstring) \
	X(dwarf_formudata) \
	X(dwarf_frame_cfa) \
	X(dwarf_frame_info) \
	X(dwarf_frame_register) \
	X(dwarf_get_units) \
	X(dwarf_getcfi) \
	X(dwarf_getcfi_elf) \
	X(dwarf_getscopes) \
	X(dwarf_getscopes_die) \
	X(dwarf_getsrc_die) \
	X(dwarf_getsrcfiles) \
	X(dwarf_haspc) \
	X(dwarf_lineno) \
	X(dwarf_linesrc) \
	X(dwarf_setalt) \
	X(dwarf_tag) \
	X(dwelf_dwarf_gnu_debugaltlink) \
	X(dwelf_elf_begin) \
	X(dwelf_elf_gnu_build_id) \
	X(dwelf_elf_gnu_debuglink) \
	X(elf_begin) \
	X(elf_cntl) \
	X(elf_end) \
	X(elf_getshdrstrndx) \
	X(elf_nextscn) \
	X(elf_rawfile) \
	X(elf_strptr) \
	X(elf_version) \
	X(gelf_getphdr) \
	X(gelf_getshdr)
/* clang-format on */

struct libdw {
#define X(name) __typeof__(name) *(name);
	LIBDW_FUNCTIONS(X)
#undef X
};

extern struct libdw libdw;
#endif

#endif
