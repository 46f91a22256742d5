// SPDX-License-Identifier: MIT
/* Totals of each interface's packets, and an instant for each drop and each event of TCP's. */
#include "model/sockets.h"
#include "model/track_names.h"
#include "writer/group.h"

/* Containers come and go with their interfaces. Further ones share one set of counters. */
#define MAX_INTERFACES 256

/* The totals for one direction of one interface. */
struct traffic {
	struct counter packets, bytes;
	int64_t packet_total, byte_total;
};

struct net {
	uint64_t parent, drops_track, tcp_track;
	struct map traffic; /* by a hash of the name and the direction */
};

static uint64_t net_track(struct writer *writer, uint64_t time)
{
	struct net *net = group_state(writer, GROUP_NET);

	if (!net->parent)
		net->parent = tracks_add(&writer->tracks, time, 0, NETWORK_TRACK);
	return net->parent;
}

static COLD struct traffic *add_traffic(struct writer *writer, const struct event *event,
					struct text name)
{
	const char *direction = event->type == RS_NET_RECEIVE ? "received" : "sent";
	const uint64_t parent = net_track(writer, event->time);
	struct net *net = group_state(writer, GROUP_NET);
	struct traffic *traffic;

	if (net->traffic.count >= (size_t)2 * MAX_INTERFACES)
		name = text_of("other interfaces");
	traffic = map_get(&net->traffic, text_hash(name, event->type), sizeof(*traffic));
	if (traffic->packets.track)
		return traffic;
	traffic->packets = counter_add(&writer->tracks, SEQUENCE_RECORDED, event->time, parent,
				       UNIT_COUNT, "%.*s packets %s", (int)name.size, name.start,
				       direction);
	traffic->bytes = counter_add(&writer->tracks, SEQUENCE_RECORDED, event->time, parent,
				     UNIT_BYTES, "%.*s bytes %s", (int)name.size, name.start,
				     direction);
	return traffic;
}

static void handle_packet(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	const struct net *net = group_state(writer, GROUP_NET);
	const struct rs_packet *packet = event->fields;
	const struct text name = { packet->device,
				   strnlen(packet->device, sizeof(packet->device)) };
	struct traffic *traffic = map_find(&net->traffic, text_hash(name, event->type))->pointer;

	if (unlikely(!traffic))
		traffic = add_traffic(writer, event, name);
	traffic->packet_total++;
	traffic->byte_total += packet->bytes;
	counter_sample(&writer->tracks, &traffic->packets, event->time, traffic->packet_total);
	counter_sample(&writer->tracks, &traffic->bytes, event->time, traffic->byte_total);
}

static void handle_drop(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct net *net = group_state(writer, GROUP_NET);
	const struct rs_drop *drop = event->fields;
	struct tracks *tracks = &writer->tracks;
	const uint32_t site = tracks_intern_function(
		tracks, event->time, functions_caller(&writer->functions, drop->site));
	struct te_builder builder;
	uint32_t reason = 0;

	if (event->text_size)
		reason = tracks_intern(tracks, event->time, INTERNED_VALUE,
				       (struct text){ event->text, event->text_size });
	if (!net->drops_track)
		net->drops_track = tracks_add(tracks, event->time, net_track(writer, event->time),
					      "Dropped packets");
	builder = te_open(tracks, SEQUENCE_RECORDED, event->time, net->drops_track, TE_INSTANT,
			  STR_KFREE_SKB);
	if (reason)
		te_interned(&builder, STR_REASON, reason);
	else if (drop->reason)
		te_int(&builder, STR_REASON, drop->reason);
	te_interned(&builder, STR_LOCATION, site);
	te_annotate(&builder, STR_PROTOCOL, DEBUG_ANNOTATION_POINTER_VALUE, drop->protocol);
	te_int(&builder, STR_BYTES, drop->bytes);
	te_close(&builder);
}

static uint32_t intern_state(struct writer *writer, uint64_t time, uint16_t state)
{
	static const char *const names[] = {
		"unknown",	    "TCP_ESTABLISHED", "TCP_SYN_SENT",	"TCP_SYN_RECV",
		"TCP_FIN_WAIT1",    "TCP_FIN_WAIT2",   "TCP_TIME_WAIT", "TCP_CLOSE",
		"TCP_CLOSE_WAIT",   "TCP_LAST_ACK",    "TCP_LISTEN",	"TCP_CLOSING",
		"TCP_NEW_SYN_RECV",
	};

	if (state >= ARRAY_SIZE(names))
		state = 0;
	return tracks_intern(&writer->tracks, time, INTERNED_VALUE, text_of(names[state]));
}

static void handle_tcp(struct writer *writer, struct cpu *cpu, const struct event *event)
{
	struct net *net = group_state(writer, GROUP_NET);
	const struct rs_tcp *tcp = event->fields;
	struct tracks *tracks = &writer->tracks;
	const uint32_t peer = tracks_intern(tracks, event->time, INTERNED_VALUE,
					    text_of(socket_text(&tcp->socket).text));
	const uint32_t state = intern_state(writer, event->time, tcp->state);
	struct te_builder builder;
	uint32_t old_state;

	if (!net->tcp_track)
		net->tcp_track = tracks_add(tracks, event->time, net_track(writer, event->time),
					    "TCP");
	if (event->type == RS_TCP_STATE) {
		old_state = intern_state(writer, event->time, tcp->old_state);
		builder = te_open(tracks, SEQUENCE_RECORDED, event->time, net->tcp_track,
				  TE_INSTANT, STR_SET_STATE);
		te_interned(&builder, STR_OLD_STATE, old_state);
		te_interned(&builder, STR_NEW_STATE, state);
	} else {
		builder = te_open(tracks, SEQUENCE_RECORDED, event->time, net->tcp_track,
				  TE_INSTANT, STR_RETRANSMIT);
		te_interned(&builder, STR_STATE, state);
	}
	te_interned(&builder, STR_PEER, peer);
	te_close(&builder);
}

static void net_flush(struct writer *writer, uint64_t time)
{
	struct net *net = group_state(writer, GROUP_NET);

	map_for_each(&net->traffic, entry) {
		struct traffic *traffic = entry->pointer;

		counter_flush(&writer->tracks, &traffic->packets);
		counter_flush(&writer->tracks, &traffic->bytes);
	}
}

static void net_init(struct writer *writer)
{
	struct net *net = group_state(writer, GROUP_NET);

	map_init(&net->traffic);
}

static void net_destroy(struct writer *writer)
{
	struct net *net = group_state(writer, GROUP_NET);

	map_destroy_and_free(&net->traffic);
}

static const struct event_handler handlers[] = {
	{ RS_NET_RECEIVE, handle_packet }, { RS_NET_TRANSMIT, handle_packet },
	{ RS_NET_DROP, handle_drop },	   { RS_TCP_STATE, handle_tcp },
	{ RS_TCP_RETRANSMIT, handle_tcp }, { 0 },
};

const struct writer_group net_group = {
	.handlers = handlers,
	.state_size = sizeof(struct net),
	.init = net_init,
	.destroy = net_destroy,
	.flush = net_flush,
};
