// SPDX-License-Identifier: MIT
/* Traffic on the loopback interface, which must be up. Each mode logs the ports that it used. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "workload.h"

#define SERVER_PORT 5000

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static union address server_address(int family)
{
	if (family == AF_INET6)
		return (union address){ .v6 = { .sin6_family = AF_INET6,
						.sin6_port = htons(SERVER_PORT),
						.sin6_addr = in6addr_loopback } };
	return (union address){ .v4 = { .sin_family = AF_INET,
					.sin_port = htons(SERVER_PORT),
					.sin_addr = { htonl(INADDR_LOOPBACK) } } };
}

static void log_port(int fd)
{
	union address own = { 0 };

	MUST(getsockname(fd, &own.any, &(socklen_t){ sizeof(own) }));
	printf("%d\n", ntohs(own.v4.sin_port));
}

static int listen_at(const union address *address)
{
	const int fd = (int)MUST(socket(address->any.sa_family, SOCK_STREAM, 0));

	MUST(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	MUST(bind(fd, &address->any, sizeof(*address)));
	MUST(listen(fd, 0));
	return fd;
}

static int connect_to(const union address *address, int type)
{
	const int fd = (int)MUST(socket(address->any.sa_family, type, 0));

	if (connect(fd, &address->any, sizeof(*address)) && errno != EINPROGRESS)
		err(1, "connect");
	return fd;
}

/* The argument is 4 or 6. The client writes five bytes, and the server reads them. */
static void talk(char **arguments)
{
	const union address address = server_address(number(arguments[0]) == 6 ? AF_INET6 :
										 AF_INET);
	const int listener = listen_at(&address), client = connect_to(&address, SOCK_STREAM);
	const int server = (int)MUST(accept4(listener, NULL, NULL, 0));
	char bytes[5];

	MUST(write(client, "hello", sizeof(bytes)));
	MUST(read(server, bytes, sizeof(bytes)));
	log_port(client);
}

/* Sends so many datagrams of 100 bytes to a port that nobody has. */
static void miss(char **arguments)
{
	const union address address = server_address(AF_INET);
	const int fd = (int)MUST(socket(AF_INET, SOCK_DGRAM, 0));
	static const char bytes[100];

	for (long left = number(arguments[0]); left > 0; left--)
		MUST(sendto(fd, bytes, sizeof(bytes), 0, &address.any, sizeof(address)));
}

/* The first client fills the listener's queue, so the second must send its SYN again. */
static void retransmit(char **arguments)
{
	const union address address = server_address(AF_INET);
	struct tcp_info info = { 0 };
	int fd;

	listen_at(&address);
	connect_to(&address, SOCK_STREAM);
	fd = connect_to(&address, SOCK_STREAM | SOCK_NONBLOCK);
	while (!info.tcpi_total_retrans) {
		sleep_for(50 * MS);
		MUST(getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) }));
	}
	log_port(fd);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "talk", 1, talk },
		{ "miss", 1, miss },
		{ "retransmit", 0, retransmit },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
