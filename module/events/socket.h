/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the addresses of a socket. */
#ifndef RS_SOCKET_H
#define RS_SOCKET_H

#include <net/inet_sock.h>
#include <net/ipv6.h>

#include "../uapi/events.h"

/* Fills in @to, and returns true, if @sk is a full socket of IPv4 or IPv6. */
static inline bool rs_describe_socket(struct rs_socket *to, const struct sock *sk)
{
	const struct inet_sock *inet = inet_sk((struct sock *)sk);
	struct in6_addr local, remote;

	if (sk->sk_family != AF_INET && sk->sk_family != AF_INET6)
		return false;
	ipv6_addr_set_v4mapped(inet->inet_saddr, &local);
	ipv6_addr_set_v4mapped(inet->inet_daddr, &remote);
#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6) {
		local = sk->sk_v6_rcv_saddr;
		remote = sk->sk_v6_daddr;
	}
#endif
	memcpy(to->local, &local, sizeof(to->local));
	memcpy(to->remote, &remote, sizeof(to->remote));
	to->local_port = ntohs(inet->inet_sport);
	to->remote_port = ntohs(inet->inet_dport);
	return true;
}

#endif
