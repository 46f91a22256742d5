// SPDX-License-Identifier: MIT
#include "base/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MAX_SIZE 10000

static size_t size_from(const char *variable, size_t otherwise)
{
	const char *text = getenv(variable);
	const size_t size = text ? strtoul(text, NULL, 10) : 0;

	if (!size || size > MAX_SIZE)
		return otherwise;
	return size;
}

struct terminal_size terminal_size(void)
{
	struct winsize window = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
	return (struct terminal_size){ size_from("COLUMNS", window.ws_col),
				       size_from("LINES", window.ws_row) };
}
