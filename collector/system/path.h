/* SPDX-License-Identifier: MIT */
/* Splits a path without changing it, which basename(3) and dirname(3) do not promise. */
#ifndef SYSTEM_PATH_H
#define SYSTEM_PATH_H

#include <string.h>

#include "base/base.h"

/* Returns the part of @path after its last slash, which may be all of it or nothing. */
static inline const char *file_name_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Returns the folder that holds @path, as "FOLDER/." or ".", for the caller to free. */
static inline char *folder_of(const char *path)
{
	return xasprintf("%.*s.", (int)(file_name_of(path) - path), path);
}

/* Returns "FOLDER/.FILE.@suffix", for the caller to free. A long FILE is cut to fit NAME_MAX. */
static inline char *hidden_beside(const char *path, const char *suffix)
{
	const char *file = file_name_of(path);

	return xasprintf("%.*s.%.240s.%s", (int)(file - path), path, file, suffix);
}

#endif
