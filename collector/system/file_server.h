/* SPDX-License-Identifier: MIT */
/* Hands one file to one web page, by HTTP on the loopback address. */
#ifndef SYSTEM_FILE_SERVER_H
#define SYSTEM_FILE_SERVER_H

#include "base/base.h"

struct file_server {
	/* The caller sets these. */
	int file;
	const char *origin; /* of the page that may read it */
	uint16_t port; /* 0 lets the kernel choose */

	int listener;
	char path[128]; /* of the address. It cannot be guessed, and needs no escaping. */
};

/* Listens, and sets ->port and ->path, which ends like @name. Returns 0, or -1 after saying why. */
int file_server_listen(struct file_server *server, const char *name);

/* Answers requests until one has been sent the whole file. Returns 0, or -1 after saying why. */
int file_server_run(const struct file_server *server);

#endif
