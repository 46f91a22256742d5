// SPDX-License-Identifier: MIT
#include "symbols/libdw.h"

#include <dlfcn.h>

#include "base/optional.h"

#define LIBDW_FILE "libdw.so.1"

#if WITH_LIBDW
struct libdw libdw;

#if WITH_DLOPEN
static bool find_functions(void)
{
	/* A search from this handle also covers libelf, which libdw loads. */
	void *library = dlopen(LIBDW_FILE, RTLD_LAZY | RTLD_LOCAL);
	bool has_all = true;

	if (!library)
		return false;
#define X(name)                             \
	libdw.name = dlsym(library, #name); \
	has_all &= libdw.name != NULL;
	LIBDW_FUNCTIONS(X)
#undef X
	return has_all;
}
#else
/* A static collector has the library in it. */
static bool find_functions(void)
{
#define X(name) libdw.name = name;
	LIBDW_FUNCTIONS(X)
#undef X
	return true;
}
#endif

bool libdw_load(void)
{
	static bool is_loaded;

	if (!is_loaded && find_functions()) {
		libdw.elf_version(EV_CURRENT);
		is_loaded = true;
	}
	return is_loaded;
}
#else
bool libdw_load(void)
{
	return false;
}
#endif

int libdw_require(const char *feature)
{
	if (check_is_built(LIBRARY_LIBDW, feature))
		return -1;
	if (!libdw_load())
		return fail("%s needs " LIBDW_FILE ", which cannot be loaded.\n"
			    "Install elfutils' libdw.",
			    feature);
	return 0;
}
