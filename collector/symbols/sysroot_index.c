// SPDX-License-Identifier: MIT
#include "symbols/sysroot_index.h"

#if WITH_LIBDW
#include <ftw.h>
#include <stdlib.h>

#define MAX_OPEN_FOLDERS 32

/* nftw() passes its function no argument of ours. */
static struct sysroot_index *filling;
static size_t files_left;

static uint64_t key_of(const struct build_id *id, const char *path)
{
	if (id->size)
		return text_hash(build_id_text(id), 0);
	return text_hash(text_of(base_name(path)), 1);
}

static int add_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
	struct map_entry *entry;
	struct path_list *added;
	struct build_id id;
	bool is_elf;

	if (type != FTW_F || !S_ISREG(status->st_mode))
		return 0;
	if (!files_left--)
		return 1;
	id = debug_file_build_id(path, &is_elf);
	if (!is_elf)
		return 0;
	entry = map_insert(&filling->paths, key_of(&id, path));
	added = xcalloc(1, sizeof(*added) + strlen(path) + 1);
	memcpy(added->path, path, strlen(path));
	added->next = entry->pointer;
	entry->pointer = added;
	return 0;
}

void sysroot_index_init(struct sysroot_index *index, const char *const *sysroots, size_t count)
{
	map_init(&index->paths);
	filling = index;
	for (size_t i = 0; i < count; i++) {
		char *folder = realpath(sysroots[i], NULL);

		files_left = MAX_INDEXED_FILES;
		if (folder && strcmp(folder, "/") != 0 &&
		    nftw(folder, add_file, MAX_OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT) > 0)
			pr_warn("only the first %d files in %s were searched. Give a smaller --sysroot.",
				MAX_INDEXED_FILES, sysroots[i]);
		free(folder);
	}
	filling = NULL;
}

void sysroot_index_destroy(struct sysroot_index *index)
{
	map_for_each(&index->paths, entry) {
		for (struct path_list *each = entry->pointer, *next; each; each = next) {
			next = each->next;
			free(each);
		}
	}
	map_destroy(&index->paths);
}

const struct path_list *sysroot_index_find(const struct sysroot_index *index,
					   const struct image *image)
{
	const struct path_list *found =
		map_find(&index->paths, key_of(&image->build_id, image->path))->pointer;

	if (found && found->next && !image->build_id.size)
		return NULL;
	return found;
}
#endif
