// SPDX-License-Identifier: MIT
/* Names numbered files, and lists the folder for those that earlier runs have left. */
#include "system/numbered_files.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/path.h"

#define MIN_DIGITS 4
/* A longer number is more likely a date, in the name of a copy that someone means to keep. */
#define MAX_FOREIGN_NUMBER 9999999ul

int numbered_files_init(struct numbered_files *files, const char *output)
{
	const char *file = file_name_of(output);
	const char *dot = strrchr(file, '.');

	*files = (struct numbered_files){ .extension = "" };
	/* The leading dot of a hidden file begins no extension. */
	if (dot && dot != file)
		files->extension = dot;
	files->folder = xasprintf("%.*s", (int)(file - output), output);
	files->stem = xasprintf("%.*s", (int)(strlen(file) - strlen(files->extension)), file);
	return output_file_check_folder(output);
}

void numbered_files_destroy(struct numbered_files *files)
{
	free(files->folder);
	free(files->stem);
	free(files->name);
}

/* Returns the path of the file with @number, for the caller to free. */
static char *name_of(const struct numbered_files *files, unsigned long number)
{
	return xasprintf("%s%s.%0*lu%s", files->folder, files->stem, MIN_DIGITS, number,
			 files->extension);
}

/* Returns the number in the name @file, or 0 if name_of() could not have made that name. */
static unsigned long number_of(const struct numbered_files *files, const char *file)
{
	const size_t stem_size = strlen(files->stem);
	unsigned long number;
	size_t digits;

	if (strncmp(file, files->stem, stem_size) != 0 || file[stem_size] != '.')
		return 0;
	file += stem_size + 1;
	digits = strspn(file, "0123456789");
	if (digits < MIN_DIGITS || (digits > MIN_DIGITS && file[0] == '0') ||
	    strcmp(file + digits, files->extension) != 0)
		return 0;
	number = strtoul(file, NULL, 10);
	if (number > MAX(MAX_FOREIGN_NUMBER, files->last))
		return 0;
	return number;
}

struct listing {
	unsigned long count;
	unsigned long lowest;
	unsigned long highest;
};

/* Counts the files that are numbered @floor or higher. */
static struct listing list_folder(const struct numbered_files *files, unsigned long floor)
{
	DIR *folder = opendir(files->folder[0] ? files->folder : ".");
	struct listing found = { 0 };
	const struct dirent *entry;

	if (!folder)
		return found;
	while ((entry = readdir(folder))) {
		const unsigned long number = number_of(files, entry->d_name);

		if (number < MAX(floor, 1))
			continue;
		if (!found.count || number < found.lowest)
			found.lowest = number;
		found.count++;
		found.highest = MAX(found.highest, number);
	}
	closedir(folder);
	return found;
}

int numbered_files_create(struct numbered_files *files, struct output_file *file)
{
	files->last = MAX(files->last, list_folder(files, 0).highest) + 1;
	if (!files->first)
		files->first = files->last;
	free(files->name);
	files->name = name_of(files, files->last);
	return output_file_create_new(file, files->name);
}

void numbered_files_discard_last(const struct numbered_files *files)
{
	unlink(files->name);
}

void numbered_files_prune(const struct numbered_files *files, unsigned long keep,
			  unsigned long floor)
{
	struct listing found = list_folder(files, floor);

	while (found.count > keep) {
		char *name = name_of(files, found.lowest);

		if (unlink(name))
			pr_warn("cannot delete %s: %s.", name, strerror(errno));
		free(name);
		/* Raising the floor passes over a file that cannot be deleted. */
		found = list_folder(files, found.lowest + 1);
	}
}
