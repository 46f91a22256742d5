// SPDX-License-Identifier: MIT
/* Speaks the protocol of sd_notify(3), which is one datagram and so needs no library. */
#include "system/notify.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/base.h"

void notify_ready(void)
{
	static const char message[] = "READY=1";
	const char *name = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t size;
	int fd;

	if (!name || (name[0] != '/' && name[0] != '@'))
		return;
	size = strlen(name);
	if (size >= sizeof(address.sun_path))
		return;
	memcpy(address.sun_path, name, size);
	/* A leading @ stands for the NUL of an abstract socket. */
	if (name[0] == '@')
		address.sun_path[0] = '\0';

	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || sendto(fd, message, sizeof(message) - 1, 0, (struct sockaddr *)&address,
			     (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size)) < 0)
		pr_warn("cannot tell systemd that recording has begun: %s.", strerror(errno));
	if (fd >= 0)
		close(fd);
	unsetenv("NOTIFY_SOCKET");
}
