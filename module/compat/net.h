/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes of events/net.c whose prototypes have changed. */

#ifdef RS_HAVE_DROP_REASON
/* The reasons' numbers change with every release. Before 6.1, no header lists their names. */
static const char *name_of_reason(enum skb_drop_reason reason)
{
#ifdef DEFINE_DROP_REASON
#define RS_REASON(name) [SKB_DROP_REASON_##name] = #name,
	static const char *const names[] = { DEFINE_DROP_REASON(RS_REASON, RS_REASON) };

	if (reason < ARRAY_SIZE(names) && names[reason])
		return names[reason];
#endif
	return "";
}

/* Before 6.11. */
static void probe_drop_without_socket(void *capture, struct sk_buff *skb, void *location,
				      enum skb_drop_reason reason)
{
	record_drop(capture, skb, location, reason, name_of_reason(reason));
}

static void probe_drop(void *capture, struct sk_buff *skb, void *location,
		       enum skb_drop_reason reason, struct sock *receiver)
{
	probe_drop_without_socket(capture, skb, location, reason);
}

static void probe_drop_const(void *capture, struct sk_buff *skb, void *location,
			     enum skb_drop_reason reason, const struct sock *receiver)
{
	probe_drop_without_socket(capture, skb, location, reason);
}

#define RS_DROP_PROBES                                              \
	RS_PROBE(RS_NET_DROP, kfree_skb, probe_drop),               \
		RS_PROBE(RS_NET_DROP, kfree_skb, probe_drop_const), \
		RS_PROBE(RS_NET_DROP, kfree_skb, probe_drop_without_socket)
#else
/* Before 5.17. */
static void probe_drop(void *capture, struct sk_buff *skb, void *location)
{
	record_drop(capture, skb, location, 0, "");
}

#define RS_DROP_PROBES RS_PROBE(RS_NET_DROP, kfree_skb, probe_drop)
#endif

/* Before 6.17, it fires only for a retransmission that has gone out. */
static __maybe_unused void probe_sent_again(void *capture, const struct sock *sk,
					    const struct sk_buff *skb)
{
	probe_retransmit(capture, sk, skb, 0);
}

#define RS_OLDER_TCP_PROBES RS_PROBE(RS_TCP_RETRANSMIT, tcp_retransmit_skb, probe_sent_again)
