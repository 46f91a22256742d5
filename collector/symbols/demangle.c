// SPDX-License-Identifier: MIT
/* Both demanglers are found only when they are needed, so that a board can do without them. */
#include "symbols/demangle.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/base.h"

#define SYMBOL_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"

/* The type of the C++ ABI's __cxa_demangle(). */
typedef char *demangler(const char *name, char *buffer, size_t *size, int *status);

/* Returns libstdc++'s demangler, or NULL. */
static demangler *load_demangler(void)
{
	demangler *function = NULL;

#if WITH_DLOPEN
	void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

	if (library)
		function = (demangler *)dlsym(library, "__cxa_demangle");
#endif
	if (!function)
		pr_warn("C++ names stay mangled, since libstdc++.so.6 cannot be loaded.");
	return function;
}

static char *demangle_cxx(const char *name)
{
	static demangler *cxa_demangle;
	static bool has_tried_loading;

	if (!has_tried_loading)
		cxa_demangle = load_demangler();
	has_tried_loading = true;
	if (!cxa_demangle)
		return NULL;
	return cxa_demangle(name, NULL, NULL, NULL);
}

/* Returns a socket to c++filt, which answers each line and ends when we do; or NULL. */
static FILE *start_cxxfilt(void)
{
	static char *const command[] = { "c++filt", "--no-verbose", NULL };
	posix_spawn_file_actions_t actions;
	int ends[2], error;

	if (!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
		posix_spawn_file_actions_init(&actions);
		posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
		posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
		error = posix_spawnp(NULL, command[0], &actions, NULL, command, environ);
		posix_spawn_file_actions_destroy(&actions);
		close(ends[1]);
		if (!error)
			return fdopen(ends[0], "r");
		close(ends[0]);
	}
	pr_warn("Rust names stay mangled, since c++filt cannot be run. Install binutils.");
	return NULL;
}

/* No shared library that a host is sure to have demangles Rust, but binutils does. */
static char *demangle_rust(const char *name)
{
	static bool has_tried_starting;
	static FILE *cxxfilt;
	char *question = xasprintf("%s\n", name), *answer = NULL;
	size_t room = 0;

	if (!has_tried_starting)
		cxxfilt = start_cxxfilt();
	has_tried_starting = true;
	if (cxxfilt && send(fileno(cxxfilt), question, strlen(question), MSG_NOSIGNAL) > 0 &&
	    getline(&answer, &room, cxxfilt) > 1) {
		answer[strcspn(answer, "\n")] = '\0';
	} else {
		free(answer);
		answer = NULL;
	}
	free(question);
	return answer;
}

/* Rust's older symbols pass for C++'s, but end in a hash. */
static bool is_rust(const char *name)
{
	if (name[strspn(name, SYMBOL_CHARACTERS)])
		return false;
	return !fnmatch("_R[A-Z]*", name, 0) || !fnmatch("_ZN*17h????????????????E*", name, 0);
}

bool is_mangled(const char *name)
{
	return is_rust(name) || !strncmp(name, "_Z", 2);
}

char *demangle(const char *name)
{
	char *plain = NULL;

	if (is_rust(name))
		plain = demangle_rust(name);
	if (!plain && !strncmp(name, "_Z", 2))
		plain = demangle_cxx(name);
	if (!plain)
		return xasprintf("%s", name);
	return plain;
}
