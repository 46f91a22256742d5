// SPDX-License-Identifier: MIT
/*
 * libbabeltrace2 refuses a whole trace for one stream file that is cut short, as a crash leaves
 * them. This makes a folder of links to the sound files, and of the sound start of the others.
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

/* LTTng's packets begin on a page, with this in the traced machine's byte order. */
#define PACKET_ALIGNMENT 4096
#define PACKET_MAGIC 0xc1fc1fc1u

/* Returns NULL, or why not. */
static char *try_to_open(const struct ctf *ctf, const char *folder)
{
	bt_graph *graph = bt_graph_create(0);
	char *reason;

	ctf_add_source(ctf, graph, folder, &reason);
	bt_graph_put_ref(graph);
	return reason;
}

static bool opens(const struct ctf *ctf, const char *folder)
{
	char *reason = try_to_open(ctf, folder);
	const bool is_sound = !reason;

	free(reason);
	return is_sound;
}

static bool begins_packet(int fd, off_t offset)
{
	uint32_t magic;

	return pread(fd, &magic, sizeof(magic), offset) == sizeof(magic) &&
	       (magic == PACKET_MAGIC || magic == __builtin_bswap32(PACKET_MAGIC));
}

static bool copy_start(int copy, int source, off_t size)
{
	off_t at = lseek(copy, 0, SEEK_END);

	while (at < size && sendfile(copy, source, &at, (size_t)MIN(size - at, INT32_MAX)) > 0)
		;
	return at >= size && !ftruncate(copy, size);
}

/* Where packets begin. The one after the last sound packet may have lost its mark, but not its size. */
static size_t list_packets(int fd, off_t size, off_t **starts)
{
	size_t count = 0;

	for (off_t at = 0; at < size; at += PACKET_ALIGNMENT) {
		if (at && !begins_packet(fd, at) &&
		    (count < 2 || at - (*starts)[count - 1] != (*starts)[1]))
			continue;
		*starts = make_room(*starts, count, sizeof(**starts));
		(*starts)[count++] = at;
	}
	return count;
}

/* Copies the most packets that will open, and returns their size. */
static off_t copy_sound_start(const struct ctf *ctf, const char *folder, const char *from,
			      const char *to, off_t size)
{
	const int source = open(from, O_RDONLY | O_CLOEXEC),
		  copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	off_t *starts = NULL;
	size_t low = 0, high = list_packets(source, size, &starts);

	while (high - low > 1) {
		const size_t middle = (low + high) / 2;

		if (copy_start(copy, source, starts[middle]) && opens(ctf, folder))
			low = middle;
		else
			high = middle;
	}
	size = low && copy_start(copy, source, starts[low]) ? starts[low] : 0;
	if (!size)
		unlink(to);
	free(starts);
	close(source);
	close(copy);
	return size;
}

static void save_stream(const struct ctf *ctf, const char *folder, const char *name,
			const char *trial, const char *saved)
{
	char *shown = xasprintf("%s/%s", folder, name), *from = realpath(shown, NULL);
	char *alone = xasprintf("%s/%s", trial, name), *kept = xasprintf("%s/%s", saved, name);
	struct stat status;

	if (from && !stat(from, &status) && S_ISREG(status.st_mode) && !symlink(from, alone)) {
		if (!opens(ctf, trial)) {
			unlink(alone);
			pr_err("the stream %s is damaged or cut short.\nIts first %s of %s are kept.",
			       shown,
			       format_size((uint64_t)copy_sound_start(ctf, trial, from, alone,
								      status.st_size))
				       .text,
			       format_size((uint64_t)status.st_size).text);
		}
		rename(alone, kept);
	}
	free(shown);
	free(from);
	free(alone);
	free(kept);
}

static char *make_folder(const struct ctf *ctf, const char *trace)
{
	char *folder = xasprintf("%s/XXXXXX", ctf->scratch),
	     *metadata = xasprintf("%s/metadata", trace);
	char *from = realpath(metadata, NULL),
	     *to = mkdtemp(folder) ? xasprintf("%s/metadata", folder) : NULL;

	if (!from || !to || symlink(from, to))
		pr_warn("cannot work in %s. Set TMPDIR to a folder with room.", ctf->scratch);
	free(metadata);
	free(from);
	free(to);
	return folder;
}

char *ctf_salvage(struct ctf *ctf, const char *folder)
{
	const char *temporary = getenv("TMPDIR");
	char *trial, *saved, *reason;
	const struct dirent *entry;
	DIR *entries;

	if (!ctf->scratch) {
		ctf->scratch = xasprintf("%s/ringside-XXXXXX",
					 temporary && *temporary ? temporary : "/tmp");
		if (!mkdtemp(ctf->scratch))
			ctf->scratch[0] = '\0';
	}
	if (!ctf->scratch[0]) {
		pr_err("%s is damaged, and there is nowhere to mend it.\nSet TMPDIR to a folder with room.",
		       folder);
		return NULL;
	}
	trial = make_folder(ctf, folder);
	saved = make_folder(ctf, folder);
	reason = try_to_open(ctf, trial);
	entries = reason ? NULL : opendir(folder);
	while (entries && (entry = readdir(entries)))
		if (entry->d_name[0] != '.' && strcmp(entry->d_name, "metadata") != 0)
			save_stream(ctf, folder, entry->d_name, trial, saved);
	if (entries)
		closedir(entries);
	if (!reason)
		reason = try_to_open(ctf, saved);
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
