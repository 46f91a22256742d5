// SPDX-License-Identifier: GPL-2.0-only
/* The group "net": packets, their drops, and the states and retransmissions of TCP. */
#include <linux/netdevice.h>

#include "../probes.h"
#include "socket.h"

static __always_inline void record_packet(struct rs_capture *capture, enum rs_type type,
					  const struct net_device *device, u32 bytes)
{
	struct rs_packet *fields;
	struct rs_slot slot;

	if (!rs_reserve(capture, &slot, type))
		return;
	fields = slot.fields;
	fields->bytes = bytes;
	memcpy(fields->device, device->name, sizeof(fields->device));
	rs_commit(&slot);
}

/* The link's header has been pulled by now. It is added, so that both directions count alike. */
static void probe_receive(void *capture, struct sk_buff *skb)
{
	u32 bytes = skb->len;

	if (skb_mac_header_was_set(skb) && skb_mac_header(skb) < skb->data)
		bytes += skb->data - skb_mac_header(skb);
	record_packet(capture, RS_NET_RECEIVE, skb->dev, bytes);
}

/* The driver may have freed @skb. */
static void probe_transmit(void *capture, struct sk_buff *skb, int result,
			   struct net_device *device, unsigned int bytes)
{
	if (result == NETDEV_TX_OK)
		record_packet(capture, RS_NET_TRANSMIT, device, bytes);
}

/* skb->dev is left alone, since the queues of sockets keep other things there. */
static void record_drop(struct rs_capture *capture, const struct sk_buff *skb, void *location,
			u32 reason, const char *name)
{
	const struct rs_drop fields = {
		.site = (unsigned long)location,
		.bytes = skb->len,
		.reason = reason,
		.protocol = ntohs(skb->protocol),
	};

	rs_mention_function(capture, fields.site - 1);
	rs_record_text(capture, RS_NET_DROP, &fields, name, strlen(name));
}

static __maybe_unused void probe_state(void *capture, const struct sock *sk, const int old_state,
				       const int new_state)
{
	struct rs_tcp fields = { .old_state = old_state, .state = new_state };

	if (sk->sk_protocol == IPPROTO_TCP && rs_describe_socket(&fields.socket, sk))
		rs_record(capture, RS_TCP_STATE, &fields);
}

static void probe_retransmit(void *capture, const struct sock *sk, const struct sk_buff *skb,
			     int error)
{
	struct rs_tcp fields = { .state = sk->sk_state };

	if (!error && rs_describe_socket(&fields.socket, sk))
		rs_record(capture, RS_TCP_RETRANSMIT, &fields);
}

#include "../compat/net.h"

static struct rs_probe probes[] = {
	RS_PROBE(RS_NET_RECEIVE, netif_receive_skb, probe_receive),
	RS_PROBE(RS_NET_TRANSMIT, net_dev_xmit, probe_transmit),
	RS_DROP_PROBES,
#ifdef CONFIG_INET
	RS_PROBE(RS_TCP_STATE, inet_sock_set_state, probe_state),
	RS_PROBE(RS_TCP_RETRANSMIT, tcp_retransmit_skb, probe_retransmit),
	RS_OLDER_TCP_PROBES,
#endif
};

const struct rs_group rs_net_group = { .probes = probes, .count = ARRAY_SIZE(probes) };
