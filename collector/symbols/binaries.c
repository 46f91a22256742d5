// SPDX-License-Identifier: MIT
/* Opens mapped files through /proc, checks that they are the ones that ran, and caches them. */
#include "symbols/binaries.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A short-lived process's stacks reach us within this time, when its files may be gone. */
#define KEEP_OPEN_NS (2 * NS_PER_S)
#define KEEP_LOADED_NS (60 * NS_PER_S)
#define MAX_OPEN_FILES 256
#define CODE_CHUNK_SIZE 1024

void binaries_init(struct binaries *binaries, bool unwinds)
{
	*binaries = (struct binaries){ .unwinds = unwinds };
	map_init(&binaries->by_identity);
}

static void close_file(struct binaries *binaries, struct binary *binary)
{
	if (binary->fd < 0)
		return;
	close(binary->fd);
	binary->fd = -1;
	binaries->open_count--;
}

static void unload(struct binary *binary)
{
	elf_functions_destroy(&binary->functions);
	exidx_destroy(&binary->exidx);
	cfi_free(binary->cfi);
	binary->cfi = NULL;
	if (binary->is_loaded)
		map_destroy_and_free(&binary->code);
	binary->is_loaded = false;
}

void binaries_destroy(struct binaries *binaries)
{
	for (uint32_t i = 0; i < binaries->count; i++) {
		struct binary *binary = binaries->all[i];

		close_file(binaries, binary);
		unload(binary);
		elf_file_destroy(&binary->elf);
		free(binary->path);
		free(binary);
	}
	free((void *)binaries->all);
	map_destroy(&binaries->by_identity);
}

/* Returns a descriptor of a copy of our vDSO, which all processes of our ABI share; or -1. */
static int copy_vdso(void)
{
#if UINTPTR_MAX > UINT32_MAX
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
#else
	const Elf32_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
#endif
	int fd;

	if (!header)
		return -1;
	fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0)
		return -1;
	/* The section headers come last. */
	if (write(fd, header, header->e_shoff + header->e_shnum * header->e_shentsize) <= 0) {
		close(fd);
		return -1;
	}
	return fd;
}

/* A traced process chooses the path, and opening a device or a FIFO could do harm. */
static int open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

/* Returns whether @fd, whose headers are @elf, is the file that was mapped. */
static bool is_same_file(const struct binary *wanted, int fd, const struct elf_file *elf)
{
	struct stat status;

	if (wanted->build_id.size)
		return text_equals(build_id_text(&wanted->build_id), build_id_text(&elf->build_id));
	return !wanted->inode || (!fstat(fd, &status) && status.st_ino == wanted->inode);
}

/*
 * Opens the file and reads its headers. Returns a descriptor, or -1. It tries several paths, since
 * the process may have exited, and the file may have been replaced.
 */
static int open_file(struct binary *binary, const struct rs_mapping *mapping)
{
	char *paths[] = {
		xasprintf("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, mapping->tgid,
			  (uint64_t)mapping->start, (uint64_t)mapping->end),
		xasprintf("/proc/%" PRIu32 "/root%s", mapping->tgid, binary->path),
		xasprintf("%s", binary->path),
	};
	const bool is_vdso = !strcmp(binary->path, VDSO_PATH);
	int found = -1;

	for (size_t i = 0; i < ARRAY_SIZE(paths) && found < 0; i++) {
		const int fd = is_vdso ? copy_vdso() : open_regular(paths[i]);
		struct elf_file elf;

		if (fd < 0)
			continue;
		if (elf_file_init(&elf, fd) && is_same_file(binary, fd, &elf)) {
			elf_file_destroy(&binary->elf);
			binary->elf = elf;
			found = fd;
		} else {
			elf_file_destroy(&elf);
			close(fd);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		free(paths[i]);
	return found;
}

/* Returns the binary's key in by_identity. */
static uint64_t identity_of(const struct binary *binary)
{
	uint64_t contents = (binary->inode << 32) ^ binary->elf.size;

	if (binary->build_id.size)
		contents = text_hash(build_id_text(&binary->build_id), 0);
	return text_hash(text_of(binary->path), contents);
}

uint32_t binaries_add(struct binaries *binaries, const struct rs_mapping *mapping, const char *path,
		      struct build_id build_id, uint64_t inode)
{
	struct binary found = {
		.path = (char *)path, .build_id = build_id, .inode = inode, .fd = -1
	};
	struct binary *binary = map_find(&binaries->by_identity, identity_of(&found))->pointer;

	if (binary && build_id.size)
		return binary->number;

	/* Without a build id from the kernel, only the file itself can say whether it is new. */
	found.fd = open_file(&found, mapping);
	if (found.fd >= 0) {
		found.build_id = found.elf.build_id;
		binaries->open_count++;
	}

	binary = map_find(&binaries->by_identity, identity_of(&found))->pointer;
	if (binary || binaries->open_count > MAX_OPEN_FILES)
		close_file(binaries, &found);
	if (binary) {
		elf_file_destroy(&found.elf);
		return binary->number;
	}

	found.number = binaries->count;
	found.path = xasprintf("%s", path);
	found.used_at = binaries->time;
	binary = memcpy(xcalloc(1, sizeof(found)), &found, sizeof(found));
	map_insert(&binaries->by_identity, identity_of(binary))->pointer = binary;
	binaries->all = make_room((void *)binaries->all, binaries->count, sizeof(struct binary *));
	binaries->all[binaries->count] = binary;
	return binaries->count++;
}

/* Returns whether the file is open. After a failure, it tries again only for another process. */
static bool ensure_open(struct binaries *binaries, struct binary *binary,
			const struct rs_mapping *mapping)
{
	if (binary->fd >= 0)
		return true;
	if (binary->failed_tgid == mapping->tgid)
		return false;
	binary->fd = open_file(binary, mapping);
	if (binary->fd < 0) {
		binary->failed_tgid = mapping->tgid;
		return false;
	}
	binaries->open_count++;
	return true;
}

struct binary *binaries_load(struct binaries *binaries, const struct rs_mapping *mapping)
{
	struct binary *binary = binaries->all[mapping->binary];

	binary->used_at = binaries->time;
	if (binary->is_loaded || !ensure_open(binaries, binary, mapping))
		return binary;

	map_init(&binary->code);
	binary->is_loaded = true;
	elf_functions_init(&binary->functions, &binary->elf, binary->fd);
	if (binaries->unwinds) {
		exidx_init(&binary->exidx, &binary->elf, binary->fd);
		binary->cfi = cfi_new(binary->fd, binary->elf.size);
	}
	return binary;
}

bool binaries_read_code(struct binaries *binaries, const struct rs_mapping *mapping,
			uint64_t address, uint16_t *halfword)
{
	struct binary *binary = binaries_load(binaries, mapping);
	const uint64_t offset = address - mapping->start + mapping->offset;
	const uint64_t number = offset / CODE_CHUNK_SIZE;
	uint16_t *chunk;

	if (!binary->is_loaded)
		return false;
	chunk = map_find(&binary->code, number + 1)->pointer;
	if (!chunk) {
		const off_t start = (off_t)(number * CODE_CHUNK_SIZE);

		if (!ensure_open(binaries, binary, mapping))
			return false;
		chunk = map_get(&binary->code, number + 1, CODE_CHUNK_SIZE);
		if (pread(binary->fd, chunk, CODE_CHUNK_SIZE, start) < 0)
			return false;
	}
	*halfword = chunk[offset % CODE_CHUNK_SIZE / sizeof(*chunk)];
	return true;
}

void binaries_expire(struct binaries *binaries, uint64_t time)
{
	if (time < binaries->time + NS_PER_S)
		return;
	for (uint32_t i = 0; i < binaries->count; i++) {
		struct binary *binary = binaries->all[i];

		if (binary->is_loaded || binary->used_at + KEEP_OPEN_NS <= binaries->time)
			close_file(binaries, binary);
		if (binary->is_loaded && binary->used_at + KEEP_LOADED_NS <= binaries->time)
			unload(binary);
	}
	binaries->time = time;
}
