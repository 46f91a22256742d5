/* SPDX-License-Identifier: MIT */
/* Turns the symbols of C++ and Rust into the names that their source has. */
#ifndef SYMBOLS_DEMANGLE_H
#define SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/* Returns whether @name looks like such a symbol. */
bool is_mangled(const char *name);

/* Returns @name, demangled if it can be. It warns once if a demangler is missing. Free the result. */
char *demangle(const char *name);

#endif
