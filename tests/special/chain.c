// SPDX-License-Identifier: MIT
/*
 * main() calls g(), which calls f(), which sleeps. With LIBRARY defined, this file is g() and
 * f() alone. With LOADER defined, it is a main() that loads that library.
 */
#include <dlfcn.h>
#include <time.h>

int g(int ms);

#ifndef LOADER
static inline __attribute__((always_inline)) int inlined(int ms)
{
	return nanosleep(&(struct timespec){ 0, ms * 1000000L }, NULL) + 1;
}

static __attribute__((noipa)) int f(int ms)
{
	/* If the inlined code begins the unit, gcc 10 writes an empty list of its ranges. */
	__asm__ volatile("nop");
	return inlined(ms) + 1;
}

__attribute__((noipa)) int g(int ms)
{
	return f(ms) + 1;
}
#endif

#ifndef LIBRARY
int main(int argc, char **argv)
{
#ifdef LOADER
	int (*g)(int) = (int (*)(int))dlsym(dlopen(argv[1], RTLD_NOW), "g");
#endif
	return g(80) != 3;
}
#endif
