// SPDX-License-Identifier: MIT
#include "system/numbered_files.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIN_DIGITS 4
/* A longer number is more likely a date, in the name of a copy that someone means to keep. */
#define MAX_FOREIGN_NUMBER 9999999ul

static const char *folder_to_open(const struct numbered_files *series)
{
	return series->folder[0] ? series->folder : ".";
}

int numbered_files_init(struct numbered_files *series, const char *output)
{
	const char *slash = strrchr(output, '/'), *file = slash ? slash + 1 : output;
	const char *dot = *file ? strrchr(file + 1, '.') : NULL;

	*series = (struct numbered_files){ .extension = dot ? dot : "" };
	series->folder = xasprintf("%.*s", (int)(file - output), output);
	series->stem = xasprintf("%.*s", (int)(strlen(file) - strlen(series->extension)), file);
	return output_file_check_folder(output);
}

void numbered_files_destroy(struct numbered_files *series)
{
	free(series->folder);
	free(series->stem);
	free(series->name);
}

static char *name_of(const struct numbered_files *series, unsigned long number)
{
	return xasprintf("%s%s.%0*lu%s", series->folder, series->stem, MIN_DIGITS, number,
			 series->extension);
}

/* Returns 0 for a file that is not of the series. */
static unsigned long number_of(const struct numbered_files *series, const char *file)
{
	const size_t stem_size = strlen(series->stem);
	unsigned long number;
	size_t digits;

	if (strncmp(file, series->stem, stem_size) != 0 || file[stem_size] != '.')
		return 0;
	file += stem_size + 1;
	digits = strspn(file, "0123456789");
	if (digits < MIN_DIGITS || (digits > MIN_DIGITS && file[0] == '0') ||
	    strcmp(file + digits, series->extension) != 0)
		return 0;
	number = strtoul(file, NULL, 10);
	return number <= MAX(MAX_FOREIGN_NUMBER, series->last) ? number : 0;
}

struct survey {
	unsigned long count;
	unsigned long lowest;
	unsigned long highest;
};

static struct survey survey(const struct numbered_files *series, unsigned long floor)
{
	DIR *folder = opendir(folder_to_open(series));
	struct survey found = { 0 };
	const struct dirent *entry;

	if (!folder)
		return found;
	while ((entry = readdir(folder))) {
		const unsigned long number = number_of(series, entry->d_name);

		if (number < MAX(floor, 1))
			continue;
		found.lowest = found.count++ ? MIN(found.lowest, number) : number;
		found.highest = MAX(found.highest, number);
	}
	closedir(folder);
	return found;
}

int numbered_files_create(struct numbered_files *series, struct output_file *file)
{
	series->last = MAX(series->last, survey(series, 0).highest) + 1;
	if (!series->first)
		series->first = series->last;
	free(series->name);
	series->name = name_of(series, series->last);
	return output_file_create_new(file, series->name);
}

void numbered_files_discard_last(const struct numbered_files *series)
{
	unlink(series->name);
}

void numbered_files_prune(const struct numbered_files *series, unsigned long keep,
			  unsigned long floor)
{
	for (struct survey found; (found = survey(series, floor)).count > keep;) {
		char *name = name_of(series, found.lowest);

		if (unlink(name))
			pr_warn("cannot delete %s: %s.", name, strerror(errno));
		floor = found.lowest + 1;
		free(name);
	}
}
