// SPDX-License-Identifier: MIT
/* Uses ringside's own device and netlink family wrongly. Logs "WHAT: ERRNO" for each try. */
#include <linux/genetlink.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "uapi/control.h"
#include "uapi/ring.h"
#include "workload.h"

#define DEVICE "/dev/" RS_DEVICE_NAME
#define RING RS_MIN_RING_SIZE

/* By hand, since a library would refuse to build some of these. */
struct message {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	char attributes[4096];
};

static _Thread_local int netlink, family;

static struct message new_message(int type, int command)
{
	return (struct message){
		.header = { NLMSG_LENGTH(GENL_HDRLEN), (__u16)type, NLM_F_REQUEST | NLM_F_ACK, 0,
			    0 },
		.generic = { .cmd = (__u8)command, .version = RS_LAYOUT_VERSION },
	};
}

static void put(struct message *message, int type, const void *data, size_t size)
{
	struct nlattr *attribute = (struct nlattr *)((char *)message + message->header.nlmsg_len);

	*attribute = (struct nlattr){ (__u16)(NLA_HDRLEN + size), (__u16)type };
	memcpy(attribute + 1, data, size);
	message->header.nlmsg_len += NLA_ALIGN(attribute->nla_len);
}

/* Returns an errno, and leaves any reply in place of the message. */
static int exchange(struct message *message)
{
	MUST(send(netlink, message, message->header.nlmsg_len, 0));
	for (;;) {
		struct message reply;

		MUST(recv(netlink, &reply, sizeof(reply), 0));
		if (reply.header.nlmsg_type == NLMSG_ERROR)
			return -((struct nlmsgerr *)&reply.generic)->error;
		*message = reply;
	}
}

static void *find_attribute(struct message *reply, int type)
{
	struct nlattr *attribute = (struct nlattr *)reply->attributes;

	while (attribute->nla_type != type)
		attribute = (struct nlattr *)((char *)attribute + NLA_ALIGN(attribute->nla_len));
	return attribute + 1;
}

static void find_family(void)
{
	struct message message = new_message(GENL_ID_CTRL, CTRL_CMD_GETFAMILY);

	netlink = (int)MUST(socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC));
	put(&message, CTRL_ATTR_FAMILY_NAME, RS_FAMILY_NAME, sizeof(RS_FAMILY_NAME));
	if (exchange(&message))
		errx(1, "the module is not loaded");
	family = *(__u16 *)find_attribute(&message, CTRL_ATTR_FAMILY_ID);
}

static void try_message(const char *what, struct message message)
{
	printf("%s: %d\n", what, exchange(&message));
}

static void try_call(const char *what, bool has_failed)
{
	printf("%s: %d\n", what, has_failed ? errno : 0);
}

static struct message start(__u64 token, struct rs_event_set events, __u32 ring_size)
{
	struct message message = new_message(family, RS_CMD_START);

	put(&message, RS_A_TOKEN, &token, sizeof(token));
	put(&message, RS_A_EVENTS, &events, sizeof(events));
	put(&message, RS_A_RING_SIZE, &ring_size, sizeof(ring_size));
	return message;
}

static struct message stop(__u32 id)
{
	struct message message = new_message(family, RS_CMD_STOP);

	put(&message, RS_A_CAPTURE, &id, sizeof(id));
	return message;
}

/* Returns the id in the reply to a start. */
static __u32 id_in(struct message *reply)
{
	return *(__u32 *)find_attribute(reply, RS_A_CAPTURE);
}

static int open_device(__u64 *token)
{
	const int fd = (int)MUST(open(DEVICE, O_RDWR));

	MUST(ioctl(fd, RS_IOC_TOKEN, token));
	return fd;
}

static struct message stacks(__u64 token, struct rs_stack_config config)
{
	struct message message = new_message(family, RS_CMD_STACKS);

	put(&message, RS_A_TOKEN, &token, sizeof(token));
	put(&message, RS_A_STACKS, &config, sizeof(config));
	return message;
}

static struct message probe(__u64 token, int fd)
{
	struct message message = new_message(family, RS_CMD_PROBE);

	put(&message, RS_A_TOKEN, &token, sizeof(token));
	put(&message, RS_A_PROBE, &(__u8){ 0 }, sizeof(__u8));
	put(&message, RS_A_FILE, &fd, sizeof(fd));
	put(&message, RS_A_SITES, &(struct rs_site){ .roles = RS_SITE_INSTANT },
	    sizeof(struct rs_site));
	return message;
}

static void requests(char **arguments)
{
	const struct rs_event_set events = rs_events_of(RS_SWITCH);
	struct message message;
	__u64 token;

	find_family();
	open_device(&token);
	message = start(token, events, RING);
	message.generic.version++;
	try_message("another layout", message);
	message = new_message(family, RS_CMD_START);
	try_message("no attributes", message);
	put(&message, RS_A_TOKEN, &token, 2);
	try_message("short attribute", message);
	message = start(token, events, RING);
	put(&message, RS_ATTRIBUTES, &token, sizeof(token));
	try_message("unknown attribute", message);

	try_message("wrong token", start(token + 1, events, RING));
	try_message("unknown event", start(token, rs_events_of(RS_TYPES), RING));
	try_message("odd ring size", start(token, events, RING + RS_BLOCK_SIZE));
	try_message("huge ring", start(token, events, 1u << 31));
	try_message("stop while idle", stop(1));
	try_message("start", start(token, events, RING));
	try_message("start again", start(token, events, RING));
	try_message("stacks with a wrong token",
		    stacks(token + 1, (struct rs_stack_config){ 1, 1, 0 }));
	try_message("stacks at no frequency", stacks(token, (struct rs_stack_config){ 1, 0, 0 }));
	try_message("huge stacks", stacks(token, (struct rs_stack_config){ 1, 1, 1u << 20 }));
	try_message("stacks", stacks(token, (struct rs_stack_config){ 1, 1, 0 }));
	try_message("stacks again", stacks(token, (struct rs_stack_config){ 1, 1, 0 }));
	try_message("probe a closed file", probe(token, 99));
	try_message("probe a socket", probe(token, netlink));
	message = new_message(family, RS_CMD_REPORT);
	put(&message, RS_A_TOKEN, &(__u64){ token + 1 }, sizeof(token));
	put(&message, RS_A_EXIT_REPORT, "", 1);
	try_message("report with a wrong token", message);
}

static void *try_map(const char *what, int fd, off_t area, size_t size, int protection, int flags)
{
	void *memory = mmap(NULL, size, PROT_READ | protection, flags, fd, area << RS_AREA_SHIFT);

	try_call(what, memory == MAP_FAILED);
	return memory;
}

static void mappings(char **arguments)
{
	const size_t page = (size_t)getpagesize();
	volatile struct rs_cursor *tails;
	__u64 token, other_token;
	const int fd = open_device(&token), other = open_device(&other_token);
	struct message started;
	void *ring;

	find_family();
	try_map("map before start", fd, RS_AREA_HEADS, page, 0, MAP_SHARED);
	started = start(token, rs_events_of(RS_SWITCH, RS_KMALLOC), RING);
	printf("start: %d\n", exchange(&started));
	try_map("map by another file", other, RS_AREA_HEADS, page, 0, MAP_SHARED);
	try_map("write the heads", fd, RS_AREA_HEADS, page, PROT_WRITE, MAP_SHARED);
	try_map("write a ring", fd, RS_AREA_RING(0), RING, PROT_WRITE, MAP_SHARED);
	try_map("execute a ring", fd, RS_AREA_RING(0), RING, PROT_EXEC, MAP_SHARED);
	try_map("wrong size", fd, RS_AREA_RING(0), (size_t)2 * RING, 0, MAP_SHARED);
	try_map("private", fd, RS_AREA_RING(0), RING, 0, MAP_PRIVATE);
	try_map("no such CPU", fd, RS_AREA_RING(1000), RING, 0, MAP_SHARED);
	tails = try_map("write the tails", fd, RS_AREA_TAILS, page, PROT_WRITE, MAP_SHARED);
	ring = try_map("read a ring", fd, RS_AREA_RING(0), RING, 0, MAP_SHARED);
	try_call("make it writable", mprotect(ring, RING, PROT_READ | PROT_WRITE));

	fflush(stdout);
	if (!MUST(fork())) {
		try_call("find it in a child", msync(ring, RING, MS_ASYNC));
		exit(0);
	}
	await_child();

	for (__u32 round = 0; round < 2000; round++) {
		tails[round % 2].position = round % 3 ? round * 2654435761u : round * 64;
		churn_pipes(1);
	}
	try_message("stop after garbage tails", stop(id_in(&started)));
}

static void everything(char **arguments)
{
	static const char *const names[] = { "status", "start",	   "stop",   "resume", "report",
					     "symbol", "snapshot", "served", "stacks", "probe" };

	find_family();
	try_call("open", open(DEVICE, O_RDWR) < 0);
	for (int command = RS_CMD_STATUS; command <= RS_CMD_PROBE; command++)
		try_message(names[command - RS_CMD_STATUS], new_message(family, command));
}

static int unexpected_answers, starts;

static void expect_one_of(int error, int refusal)
{
	if (error && error != refusal)
		__atomic_store_n(&unexpected_answers, error, __ATOMIC_RELAXED);
}

static void *start_stop_and_close(void *unused)
{
	find_family();
	for (int round = 0; round < 30; round++) {
		__u64 token;
		const int fd = open_device(&token);
		struct message message = start(token, rs_events_of(RS_SWITCH, RS_MARKER), RING);
		const int error = exchange(&message);
		void *ring = mmap(NULL, RING, PROT_READ, MAP_SHARED, fd,
				  (off_t)RS_AREA_RING(0) << RS_AREA_SHIFT);

		expect_one_of(error, EBUSY);
		__atomic_fetch_add(&starts, !error, __ATOMIC_RELAXED);
		write_file(DEVICE "-marker", "I||racing");
		/* The capture before its own is likely to be another thread's. */
		if (round % 2 && !error)
			message = stop(id_in(&message) - (round % 4 == 1));
		else
			message = new_message(family, RS_CMD_STATUS);
		expect_one_of(exchange(&message), ESRCH);
		close(fd);
		if (ring != MAP_FAILED)
			munmap(ring, RING);
	}
	return NULL;
}

static void race(char **arguments)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		threads[i] = start_thread(start_stop_and_close, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	printf("unexpected answers: %d\nnever started: %d\n", unexpected_answers,
	       starts ? 0 : ESRCH);
}

static void try_unload(const char *what)
{
	try_call(what, syscall(SYS_delete_module, "ringside", O_NONBLOCK));
}

static void pins(char **arguments)
{
	const size_t page = (size_t)getpagesize();
	__u64 token;
	int fd = open_device(&token), flag;
	void *memory;

	find_family();
	try_message("start", start(token, rs_events_of(RS_SWITCH), RING));
	memory = mmap(NULL, page, PROT_READ, MAP_SHARED, fd, RS_AREA_HEADS);
	close(fd);
	try_unload("unload with the rings mapped");
	MUST(munmap(memory, page));

	fd = (int)MUST(open(DEVICE "-marker", O_WRONLY));
	flag = (int)MUST(ioctl(fd, _IO('r', 0xe1), 0));
	try_call("marker at a bad address", ioctl(fd, _IOC(_IOC_WRITE, 'r', 0xe2, 9), 8));
	try_call("unknown marker request", ioctl(fd, RS_IOC_TOKEN, &token));
	try_map("map the flag to write", flag, 0, page, PROT_WRITE, MAP_PRIVATE);
	try_map("map past the flag", flag, 0, 2 * page, 0, MAP_SHARED);
	memory = try_map("map the flag", flag, 0, page, 0, MAP_SHARED);
	try_call("make the flag writable", mprotect(memory, page, PROT_READ | PROT_WRITE));
	close(fd);
	close(flag);
	try_unload("unload with the flag mapped");
}

/* Makes the first allocation of a start fail, then the second, and so on past the last. */
static void short_of_memory(char **arguments)
{
	const int nth = (int)MUST(open("/proc/thread-self/fail-nth", O_RDWR));
	char left[16] = "0";

	find_family();
	for (int victim = 1; !number(left); victim++) {
		__u64 token;
		const int fd = open_device(&token);
		struct message message = start(
				       token, rs_events_of(RS_SWITCH, RS_FAULT_BEGIN, RS_FAULT_END),
				       RING),
			       reply;
		int error = ENOMEM;

		put(&message, RS_A_CHILDREN, "", 0);
		dprintf(nth, "%d", victim);
		send(netlink, &message, message.header.nlmsg_len, 0);
		MUST(pread(nth, left, sizeof(left) - 1, 0));
		MUST(write(nth, "0", 1));
		/* The request itself, or its answer, may be what there was no memory for. */
		while (recv(netlink, &reply, sizeof(reply), MSG_DONTWAIT) > 0 || errno == ENOBUFS) {
			if (errno != ENOBUFS && reply.header.nlmsg_type == NLMSG_ERROR)
				error = -((struct nlmsgerr *)&reply.generic)->error;
			errno = 0;
		}
		printf("allocation %d: %d\n", victim, error);
		close(fd);
	}
}

/* PID CPU BYTES: moves a stopped collector's tail forward, behind its back. */
static void move_tail(char **arguments)
{
	char path[64], line[256];
	off_t address = 0;
	__u32 tail;
	FILE *maps;
	int memory;

	snprintf(path, sizeof(path), "/proc/%s/maps", arguments[0]);
	maps = fopen(path, "r");
	if (!maps)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), maps))
		if (strstr(line, " rw-s ") && strstr(line, DEVICE))
			address = (off_t)strtoull(line, NULL, 16);
	fclose(maps);
	address += number(arguments[1]) * (off_t)sizeof(struct rs_cursor);

	snprintf(path, sizeof(path), "/proc/%s/mem", arguments[0]);
	memory = (int)MUST(open(path, O_RDWR));
	MUST(pread(memory, &tail, sizeof(tail), address));
	tail += (__u32)number(arguments[2]);
	MUST(pwrite(memory, &tail, sizeof(tail), address));
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "requests", 0, requests },
		{ "mappings", 0, mappings },
		{ "everything", 0, everything },
		{ "race", 0, race },
		{ "pins", 0, pins },
		{ "short-of-memory", 0, short_of_memory },
		{ "move-tail", 3, move_tail },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
