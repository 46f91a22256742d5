// SPDX-License-Identifier: MIT
/* Finds a mapped file through /proc, and checks that it is the one that ran. */
#include "symbols/mapped_files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "symbols/elf_copy.h"
#include "symbols/kept_files.h"

struct request {
	struct rs_mapping mapping;
	uint64_t time, age; /* for identify() */
	uint64_t offset, size; /* for copy_bytes() */
	bool unwinds; /* for copy_tables() */
	char path[PATH_MAX];
};

_Static_assert(sizeof(struct request) <= MAX_ERRAND_REQUEST, "raise MAX_ERRAND_REQUEST");

/* A file that is open for reading, and its headers. */
struct open_file {
	int fd;
	struct elf_file elf;
};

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

/* Opening a device can reset it. The kernel's own file systems have drivers behind files too. */
static bool is_ordinary_file(int path_fd)
{
	struct statfs system;
	struct stat status;

	if (fstat(path_fd, &status) || !S_ISREG(status.st_mode))
		return false;
	if (fstatfs(path_fd, &system))
		return true;
	return system.f_type != SYSFS_MAGIC && system.f_type != PROC_SUPER_MAGIC &&
	       system.f_type != DEBUGFS_MAGIC && system.f_type != TRACEFS_MAGIC;
}

/*
 * Opens the file of @path_fd, an O_PATH descriptor of @path, and closes that. Returns a descriptor
 * or -1. It goes by @path_fd, because a traced process could point @path at a device meanwhile.
 */
static int open_ordinary(int path_fd, const char *path)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
	int fd = -1;

	if (path_fd < 0)
		return -1;
	if (is_ordinary_file(path_fd)) {
		fd = reopen(path_fd, flags);
		/* /proc is not mounted. */
		if (fd < 0 && errno == ENOENT)
			fd = open(path, flags | O_NOFOLLOW);
	}
	close(path_fd);
	return fd;
}

static void close_file(struct open_file *file)
{
	elf_file_destroy(&file->elf);
	close(file->fd);
}

static uint64_t ns_of(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static bool is_same_file(const struct open_file *file, const struct rs_file_id *wanted)
{
	struct stat status;

	if (wanted->build_id_size)
		return text_equals(file_build_id(wanted), build_id_text(&file->elf.build_id));
	/* The vDSO is no file. */
	if (!wanted->inode)
		return !wanted->size || wanted->size == file->elf.size;
	if (fstat(file->fd, &status) || status.st_ino != wanted->inode)
		return false;
	return !wanted->size ||
	       (wanted->size == file->elf.size && wanted->modified == ns_of(status.st_mtim));
}

/* Fills in @file if @fd is the file that is @wanted. If not, it closes @fd and returns false. */
static bool accept_file(struct open_file *file, int fd, const struct rs_file_id *wanted)
{
	if (fd < 0)
		return false;
	file->fd = fd;
	if (elf_file_init(&file->elf, fd) && is_same_file(file, wanted))
		return true;
	close_file(file);
	return false;
}

/*
 * Tries several paths, since the process may have exited, and the file may have been replaced.
 * map_files does not come first, because it needs the process's mmap lock.
 */
static bool open_by_paths(struct open_file *file, const struct request *request)
{
	const struct rs_mapping *mapping = &request->mapping;
	char *paths[] = {
		xasprintf("/proc/%" PRIu32 "/root%s", mapping->tgid, request->path),
		xasprintf("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, mapping->tgid,
			  (uint64_t)mapping->start, (uint64_t)mapping->end),
		xasprintf("%s", request->path),
	};
	bool is_open = false;

	for (size_t i = 0; i < ARRAY_SIZE(paths) && !is_open; i++) {
		const int fd = open_ordinary(open(paths[i], O_PATH | O_CLOEXEC), paths[i]);

		is_open = accept_file(file, fd, &mapping->file);
	}
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		free(paths[i]);
	return is_open;
}

/* Returns whether it has opened the file, for close_file() to close. */
static bool open_file(struct open_file *file, const struct request *request)
{
	const struct rs_file_id *id = &request->mapping.file;
	const uint64_t key = mapped_file_key(id, text_of(request->path));

	if (!strcmp(request->path, VDSO_PATH))
		return accept_file(file, copy_vdso(), id);
	return accept_file(file, open_ordinary(kept_files_find(key), request->path), id) ||
	       open_by_paths(file, request);
}

/* Returns the id of a @file that has no build id. */
static struct rs_file_id id_from_status(const struct open_file *file, const struct request *request)
{
	struct rs_file_id id = { .inode = request->mapping.file.inode, .size = file->elf.size };
	struct stat status;

	if (!id.inode || fstat(file->fd, &status))
		return id;
	id.modified = ns_of(status.st_mtim);
	id.changed = ns_of(status.st_ctim);
	/* If it was overwritten after it was mapped, no file may match: the names would be wrong. */
	if (read_clock(CLOCK_REALTIME) - id.modified < request->age)
		id.modified = UINT64_MAX;
	return id;
}

/* These four are the errands. */

static bool identify(const void *data, int output)
{
	const struct request *request = data;
	struct rs_file_id id = { 0 };
	struct open_file file;

	if (!open_file(&file, request))
		return false;
	id.build_id_size = file.elf.build_id.size;
	memcpy(id.build_id, file.elf.build_id.bytes, id.build_id_size);
	if (!id.build_id_size)
		id = id_from_status(&file, request);
	kept_files_add(mapped_file_key(&id, text_of(request->path)), file.fd, request->time);
	close_file(&file);
	return write(output, &id, sizeof(id)) == sizeof(id);
}

static bool release(const void *time, int output)
{
	kept_files_release(*(const uint64_t *)time);
	return true;
}

static bool copy_tables(const void *data, int output)
{
	const struct request *request = data;
	struct open_file file;
	bool is_copied;

	if (!open_file(&file, request))
		return false;
	is_copied = elf_copy_tables(&file.elf, file.fd, request->unwinds, output);
	close_file(&file);
	return is_copied;
}

static bool copy_bytes(const void *data, int output)
{
	const struct request *request = data;
	struct open_file file;
	bool is_copied;

	if (!open_file(&file, request))
		return false;
	is_copied = elf_copy_bytes(&file.elf, file.fd, request->offset, request->size, output);
	close_file(&file);
	return is_copied;
}

static void run(struct errand *errand, errand_fn *function, uint64_t subject,
		struct request *request, const char *path)
{
	copy_text(request->path, sizeof(request->path), path, SIZE_MAX);
	errand_run(errand, function, subject, request,
		   offsetof(struct request, path) + strlen(request->path) + 1);
}

void mapped_file_identify(struct rs_mapping *mapping, const char *path, uint64_t device,
			  uint64_t time, uint64_t age)
{
	struct request request = { .mapping = *mapping, .time = time, .age = age };
	uint64_t subject = device;
	struct errand errand;
	struct rs_file_id id;

	if (!subject)
		subject = mapped_file_key(&mapping->file, text_of(path));
	run(&errand, identify, subject, &request, path);
	if (errand.state == ERRAND_DONE && pread(errand.output, &id, sizeof(id), 0) == sizeof(id))
		mapping->file = id;
	errand_close(&errand);
}

void mapped_files_release(uint64_t time)
{
	struct errand errand;

	errand_run(&errand, release, time, &time, sizeof(time));
	errand_close(&errand);
}

void mapped_file_copy_tables(struct errand *errand, const struct mapping *mapping, bool unwinds)
{
	struct request request = { .mapping = mapping_fields(mapping), .unwinds = unwinds };

	run(errand, copy_tables, mapping->file->key, &request, mapping->file->path);
}

bool mapped_file_read(const struct mapping *mapping, uint64_t offset, void *to, size_t size)
{
	struct request request = { .mapping = mapping_fields(mapping),
				   .offset = offset,
				   .size = size };
	struct errand errand;
	bool has_read;

	run(&errand, copy_bytes, mapping->file->key, &request, mapping->file->path);
	has_read = errand.state == ERRAND_DONE && pread(errand.output, to, size, (off_t)offset) > 0;
	errand_close(&errand);
	return has_read;
}
