// SPDX-License-Identifier: MIT
#include "system/file_server.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_REQUEST 16384
/* A browser opens connections that it never uses, so several must be waited for at once. */
#define MAX_CLIENTS 8

struct client {
	size_t size;
	char request[MAX_REQUEST + 1];
};

/* A trace is private, and any user of this machine can reach the port. */
static int choose_path(struct file_server *server, const char *name)
{
	uint64_t secret[2];
	char *at;

	if (getrandom(secret, sizeof(secret), 0) != sizeof(secret))
		return fail("cannot get random bytes: %s.\nTry again.", strerror(errno));
	snprintf(server->path, sizeof(server->path), "/%016" PRIx64 "%016" PRIx64 "/%s", secret[0],
		 secret[1], name);
	for (at = server->path; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("/.-", *at))
			*at = '_';
	return 0;
}

int file_server_listen(struct file_server *server, const char *name)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(server->port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	socklen_t size = sizeof(address);
	const char *remedy = "The loopback interface must be up: ip link set lo up";

	server->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (server->listener < 0 ||
	    setsockopt(server->listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(server->listener, (struct sockaddr *)&address, size) ||
	    listen(server->listener, MAX_CLIENTS) ||
	    getsockname(server->listener, (struct sockaddr *)&address, &size)) {
		if (errno == EADDRINUSE || errno == EACCES)
			remedy =
				"End the program that has it, such as another 'ringside open', or give --port.";
		return fail("cannot listen on 127.0.0.1:%u: %s.\n%s", server->port, strerror(errno),
			    remedy);
	}
	server->port = ntohs(address.sin_port);
	return choose_path(server, name);
}

static void send_head(const struct file_server *server, int socket, const char *status, off_t size)
{
	dprintf(socket,
		"HTTP/1.1 %s\r\n"
		"Access-Control-Allow-Origin: %s\r\n"
		"Access-Control-Allow-Private-Network: true\r\n"
		"Cache-Control: no-cache\r\n"
		"Connection: close\r\n"
		"Content-Type: application/octet-stream\r\n"
		"Content-Length: %jd\r\n"
		"\r\n",
		status, server->origin, (intmax_t)size);
}

/* Returns whether the client has been sent the whole file. */
static bool answer(const struct file_server *server, int socket, char *request)
{
	const char *method = strsep(&request, " "), *path = strsep(&request, " ?");
	struct stat status;
	off_t sent = 0;

	if (!path || strcmp(path, server->path) != 0 || fstat(server->file, &status)) {
		send_head(server, socket, "404 Not Found", 0);
	} else if (!strcmp(method, "OPTIONS")) {
		send_head(server, socket, "200 OK", 0);
	} else if (!strcmp(method, "HEAD")) {
		send_head(server, socket, "200 OK", status.st_size);
	} else if (strcmp(method, "GET") != 0) {
		send_head(server, socket, "405 Method Not Allowed", 0);
	} else {
		send_head(server, socket, "200 OK", status.st_size);
		while (sent < status.st_size)
			if (sendfile(socket, server->file, &sent,
				     (size_t)MIN(status.st_size - sent, INT32_MAX)) <= 0)
				return false;
		return true;
	}
	return false;
}

/* Reads more of a request, and answers it once it is whole. Returns as answer() does. */
static bool serve(const struct file_server *server, struct pollfd *socket, struct client *client)
{
	const ssize_t size = read(socket->fd, client->request + client->size,
				  MAX_REQUEST - client->size);
	bool is_sent = false;

	if (size > 0) {
		client->size += (size_t)size;
		client->request[client->size] = '\0';
		if (!strstr(client->request, "\r\n\r\n"))
			return false;
		is_sent = answer(server, socket->fd, client->request);
	}
	close(socket->fd);
	socket->fd = -1;
	return is_sent;
}

int file_server_run(const struct file_server *server)
{
	static struct client clients[MAX_CLIENTS];
	struct pollfd fds[MAX_CLIENTS + 1];
	size_t next = 0;

	signal(SIGPIPE, SIG_IGN);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	fds[MAX_CLIENTS].fd = server->listener;
	for (;;) {
		if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
			return fail("cannot wait for the browser: %s.\nTry again.",
				    strerror(errno));
		for (size_t i = 0; i < MAX_CLIENTS; i++)
			if (fds[i].revents && serve(server, &fds[i], &clients[i]))
				return 0;
		if (!fds[MAX_CLIENTS].revents)
			continue;
		/* A new connection takes the place of the oldest. */
		if (fds[next].fd >= 0)
			close(fds[next].fd);
		fds[next].fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
		clients[next].size = 0;
		next = (next + 1) % MAX_CLIENTS;
	}
}
