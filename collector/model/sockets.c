// SPDX-License-Identifier: MIT
#include "model/sockets.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

struct address_text endpoint_text(const uint8_t address[16], uint16_t port)
{
	static const uint8_t mapped[12] = { [10] = 0xff, 0xff };
	char host[INET6_ADDRSTRLEN];
	struct address_text result;

	if (!memcmp(address, mapped, sizeof(mapped)))
		snprintf(result.text, sizeof(result.text), "%s:%u",
			 inet_ntop(AF_INET, address + sizeof(mapped), host, sizeof(host)), port);
	else
		snprintf(result.text, sizeof(result.text), "[%s]:%u",
			 inet_ntop(AF_INET6, address, host, sizeof(host)), port);
	return result;
}

struct address_text socket_text(const struct rs_socket *socket)
{
	struct address_text remote = { "*" }, result;

	if (socket->remote_port)
		remote = endpoint_text(socket->remote, socket->remote_port);
	snprintf(result.text, sizeof(result.text), "%.55s -> %.55s",
		 endpoint_text(socket->local, socket->local_port).text, remote.text);
	return result;
}
