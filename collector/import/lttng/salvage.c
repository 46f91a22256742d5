// SPDX-License-Identifier: MIT
/*
 * libbabeltrace2 refuses a whole trace for one stream file that is cut short, as a crash leaves
 * them. This makes a copy of the trace that it will open: a folder with links to the intact files,
 * and the intact first packets of the others. Each file is tried alone, in a trial folder.
 */
#if WITH_BABELTRACE
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "import/lttng/ctf.h"

/* LTTng's packets are aligned to pages, and begin with CTF's magic number in either byte order. */
#define PACKET_ALIGNMENT 4096
#define PACKET_MAGIC 0xc1fc1fc1u

static bool can_open(const struct ctf *ctf, const char *folder)
{
	char *reason = ctf_try_to_open(ctf, folder);
	const bool is_intact = !reason;

	free(reason);
	return is_intact;
}

static bool begins_packet(int fd, off_t offset)
{
	uint32_t magic;

	return pread(fd, &magic, sizeof(magic), offset) == sizeof(magic) &&
	       (magic == PACKET_MAGIC || magic == __builtin_bswap32(PACKET_MAGIC));
}

/* Makes @copy hold the first @size bytes of @source, by growing or truncating it. */
static bool copy_start(int copy, int source, off_t size)
{
	off_t at = lseek(copy, 0, SEEK_END);

	while (at < size)
		if (sendfile(copy, source, &at, (size_t)MIN(size - at, INT32_MAX)) <= 0)
			return false;
	return !ftruncate(copy, size);
}

/* Sets *@starts to the packets' offsets, for the caller to free. Returns their number. */
static size_t list_packets(int fd, off_t size, off_t **starts)
{
	off_t *list = NULL;
	size_t count = 0;

	for (off_t at = 0; at < size; at += PACKET_ALIGNMENT) {
		/* A damaged packet may lack the magic number, but packets are all of one size. */
		const bool is_due = count >= 2 && at - list[count - 1] == list[1];

		if (at == 0 || is_due || begins_packet(fd, at)) {
			list = make_room(list, count, sizeof(*list));
			list[count++] = at;
		}
	}
	*starts = list;
	return count;
}

/*
 * Copies the stream file @from, of @size bytes, to @to in the trial @folder. It bisects for the
 * most packets with which the folder will open. Returns their size; if that is 0, there is no copy.
 */
static off_t copy_intact_start(const struct ctf *ctf, const char *folder, const char *from,
			       const char *to, off_t size)
{
	const int source = open(from, O_RDONLY | O_CLOEXEC);
	const int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	off_t *starts, kept = 0;
	size_t low = 0, high = list_packets(source, size, &starts);

	while (high - low > 1) {
		const size_t middle = (low + high) / 2;

		if (copy_start(copy, source, starts[middle]) && can_open(ctf, folder))
			low = middle;
		else
			high = middle;
	}
	if (low && copy_start(copy, source, starts[low]))
		kept = starts[low];
	else
		unlink(to);
	free(starts);
	close(source);
	close(copy);
	return kept;
}

/* Tries the file @name of @folder in the folder @trial, and moves what is usable to @saved. */
static void save_stream(const struct ctf *ctf, const char *folder, const char *name,
			const char *trial, const char *saved)
{
	char *path = xasprintf("%s/%s", folder, name);
	char *trial_path = xasprintf("%s/%s", trial, name);
	char *saved_path = xasprintf("%s/%s", saved, name);
	char *real_path = realpath(path, NULL);
	struct stat status;

	if (real_path && !stat(real_path, &status) && S_ISREG(status.st_mode) &&
	    !symlink(real_path, trial_path)) {
		if (!can_open(ctf, trial)) {
			off_t kept;

			unlink(trial_path);
			kept = copy_intact_start(ctf, trial, real_path, trial_path, status.st_size);
			pr_err("the stream %s is damaged or cut short.\nIts first %s of %s are kept.",
			       path, format_size((uint64_t)kept).text,
			       format_size((uint64_t)status.st_size).text);
		}
		rename(trial_path, saved_path);
	}
	free(path);
	free(trial_path);
	free(saved_path);
	free(real_path);
}

static void save_streams(const struct ctf *ctf, const char *folder, const char *trial,
			 const char *saved)
{
	DIR *entries = opendir(folder);

	if (!entries)
		return;
	for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries))
		if (entry->d_name[0] != '.' && strcmp(entry->d_name, "metadata") != 0)
			save_stream(ctf, folder, entry->d_name, trial, saved);
	closedir(entries);
}

/* Makes a folder with only a link to the metadata of @trace. The caller frees its name. */
static char *make_folder(const struct ctf *ctf, const char *trace)
{
	char *folder = xasprintf("%s/XXXXXX", ctf->scratch);
	char *metadata = xasprintf("%s/metadata", trace);
	char *from = realpath(metadata, NULL), *to = NULL;

	if (mkdtemp(folder))
		to = xasprintf("%s/metadata", folder);
	if (!from || !to || symlink(from, to))
		pr_warn("cannot work in %s. Set TMPDIR to a folder with room.", ctf->scratch);
	free(metadata);
	free(from);
	free(to);
	return folder;
}

/* Returns whether there is a scratch folder. If it cannot be made, its name is left empty. */
static bool make_scratch(struct ctf *ctf)
{
	const char *parent = getenv("TMPDIR");

	if (!parent || !*parent)
		parent = "/tmp";
	if (!ctf->scratch) {
		ctf->scratch = xasprintf("%s/ringside-XXXXXX", parent);
		if (!mkdtemp(ctf->scratch))
			ctf->scratch[0] = '\0';
	}
	return ctf->scratch[0] != '\0';
}

char *ctf_salvage(struct ctf *ctf, const char *folder)
{
	char *trial, *saved, *reason;

	if (!make_scratch(ctf)) {
		pr_err("%s is damaged, and there is nowhere to mend it.\nSet TMPDIR to a folder with room.",
		       folder);
		return NULL;
	}
	trial = make_folder(ctf, folder);
	saved = make_folder(ctf, folder);
	/* So far the trial folder tests the metadata alone. */
	reason = ctf_try_to_open(ctf, trial);
	if (!reason) {
		save_streams(ctf, folder, trial, saved);
		reason = ctf_try_to_open(ctf, saved);
	}
	if (reason) {
		pr_err("cannot read %s/metadata, and so none of that trace: %s\n"
		       "It is damaged; or it is CTF 2, from LTTng 2.15 or later, which needs libbabeltrace2 2.1.",
		       folder, reason);
		free(saved);
		saved = NULL;
	}
	free(reason);
	free(trial);
	return saved;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	remove(path);
	return 0;
}

void ctf_remove_scratch(struct ctf *ctf)
{
	if (ctf->scratch)
		nftw(ctf->scratch, remove_one, 4, FTW_DEPTH | FTW_PHYS);
	free(ctf->scratch);
}
#endif
