/* SPDX-License-Identifier: MIT */
/* The addresses of sockets, as text. */
#ifndef MODEL_SOCKETS_H
#define MODEL_SOCKETS_H

#include "event/event.h"

/* Returned by value, so that its ->text can be an argument. */
struct address_text {
	char text[120];
};

/* Returns "192.0.2.1:80" for a mapped IPv4 address, and otherwise such as "[2001:db8::1]:80". */
struct address_text endpoint_text(const uint8_t address[16], uint16_t port);

/* Returns "LOCAL -> REMOTE". The remote end of a socket that is not connected is "*". */
struct address_text socket_text(const struct rs_socket *socket);

#endif
