// SPDX-License-Identifier: MIT
/*
 * planted FAULT [loaded]: holds up the thread "audio" once, in a known way. It logs that thread's
 * tid, the delay as it has measured it, and how much of that is the fault's doing.
 */
#include <net/ethernet.h>
#include <netinet/in.h>
#include <ringside/trace.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "workload.h"

#define FAULT_MS 20
#define FAULT_NS (FAULT_MS * MS)
#define LEAD_MS 2 /* A culprit begins this long before audio's timer is due. */
#define BLOCK_SIZE 4096
#define MAX_THREADS 32
#define GADGET_PROTOCOL 0x88b5

enum { FAIR, LOW = 10, MIDDLE = 50, AUDIO = 80, HIGH = 85 };

struct role {
	const char *name;
	int priority;
	int cpu;
	void (*run)(void);
	sem_t cue;
};

static struct role roles[MAX_THREADS];
static size_t role_count;
static sem_t is_ready;
static atomic_bool spares_first_cpu;
static const char *gadget_command;
static int gadget_fd;

static void become(const char *name, int priority, int cpu)
{
	pin(0, cpu);
	MUST(sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER,
				&(struct sched_param){ .sched_priority = priority }));
	MUST(prctl(PR_SET_NAME, name));
}

static void *play(void *argument)
{
	struct role *role = argument;

	become(role->name, role->priority, role->cpu);
	sem_post(&is_ready);
	sem_wait(&role->cue);
	role->run();
	/* Its exit would be work of its own, which audio might have to wait for. */
	pause();
	return NULL;
}

/* Returns a thread that calls @run once it gets its cue. */
static struct role *cast_on(int cpu, const char *name, int priority, void (*run)(void))
{
	struct role *role = &roles[role_count++];

	*role = (struct role){ .name = name, .priority = priority, .cpu = cpu, .run = run };
	sem_init(&role->cue, 0, 0);
	start_thread(play, role);
	sem_wait(&is_ready);
	/* Lets it get as far as its wait for the cue. */
	sleep_for(MS / 10);
	return role;
}

static struct role *cast(const char *name, int priority, void (*run)(void))
{
	return cast_on(0, name, priority, run);
}

static void cue(struct role *role)
{
	sem_post(&role->cue);
}

/* Reading the clock is slow in an emulator, so it is done only now and then. */
static void idle_loop(void)
{
	for (volatile int i = 0; i < 200; i++)
		;
}

static void work_for(long long ns)
{
	for (const long long end = now() + ns; now() < end;)
		idle_loop();
}

static void work(void)
{
	work_for(FAULT_NS);
}

static void tell_gadget(const char *command, unsigned long number)
{
	if (!gadget_fd)
		gadget_fd = (int)MUST(open("/dev/gadget", O_WRONLY));
	MUST(dprintf(gadget_fd, "%s %lu", command, number));
}

static void report(long long total_ns, long long fault_ns)
{
	printf("%d %lld %lld\n", gettid(), total_ns, fault_ns);
}

/* Reports the time since @start, all of which is the fault's doing. */
static void report_since(long long start)
{
	const long long ns = now() - start;

	report(ns, ns);
}

/* Sleeps until @due on the boot clock, and reports how late it wakes. */
static void sleep_until(long long due)
{
	const struct timespec time = { (time_t)(due / (1000 * MS)), (long)(due % (1000 * MS)) };

	clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &time, NULL);
	report_since(due);
}

/* Works for @ns of its own. Returns the sum of the times in which it could not, and the longest. */
static long long time_stolen(long long ns, long long *longest)
{
	long long last = now(), sum = 0;

	for (*longest = 0; ns > 0; idle_loop()) {
		const long long step = now() - last;

		last += step;
		if (step > MS / 10)
			sum += step;
		else
			ns -= step;
		if (step > *longest)
			*longest = step;
	}
	return sum;
}

static void sleep_then_work(void)
{
	sleep_for(MS);
	work_for(FAULT_NS + (LEAD_MS - 1) * MS);
}

static void preempted_at_timer(void)
{
	cue(cast("video", HIGH, sleep_then_work));
	sleep_until(now() + LEAD_MS * MS);
}

static void preempted_at_work(void)
{
	long long longest;

	cue(cast("video", HIGH, sleep_then_work));
	time_stolen(LEAD_MS * MS, &longest);
	report(longest, longest);
}

static int requests[2], replies[2], inner[2];
static long long sent_at;

static void send_byte(int fd)
{
	MUST(write(fd, "", 1));
}

static void await_byte(int fd)
{
	char byte;

	MUST(read(fd, &byte, 1));
}

static void send_then_work(void)
{
	sleep_for(MS);
	sent_at = now();
	send_byte(replies[1]);
	work();
}

static void preempted_by_waker(void)
{
	MUST(pipe(replies));
	cue(cast("video", HIGH, send_then_work));
	await_byte(replies[0]);
	report_since(sent_at);
}

static void call_gadget(void)
{
	sleep_for(MS);
	tell_gadget(gadget_command, FAULT_MS + LEAD_MS - 1);
}

static void late_by_driver(const char *command, int priority)
{
	gadget_command = command;
	cue(cast("logger", priority, call_gadget));
	sleep_until(now() + (LEAD_MS + 1) * MS);
}

static void irqs_off(void)
{
	late_by_driver("mask-interrupts", LOW);
}

static void raw_lock(void)
{
	late_by_driver("hold-raw-lock", LOW);
}

static void preempt_off(void)
{
	late_by_driver("disable-preemption", LOW);
}

/* On PREEMPT_RT, a softirq holds up only the threads of a lower priority than its own. */
static void tasklet(void)
{
	late_by_driver("tasklet", access("/sys/kernel/realtime", F_OK) ? LOW : HIGH);
}

static void slow_handler(void)
{
	tell_gadget("slow-handler", FAULT_MS + LEAD_MS);
	sleep_until(now() + LEAD_MS * MS);
}

static void storm(void)
{
	long long start, stolen, longest;

	tell_gadget("storm", FAULT_MS);
	start = now();
	ringside_begin("frame");
	/* The frame outlasts the lead, and all the pauses between the interrupts. */
	stolen = time_stolen(3 * LEAD_MS * MS, &longest);
	ringside_end();
	report(now() - start, stolen);
}

static void deep_idle(void)
{
	spares_first_cpu = true;
	tell_gadget("deepen-idle", 0);
	sleep_for(FAULT_NS);
	tell_gadget("deepen-idle", FAULT_MS + LEAD_MS);
	sleep_until(now() + LEAD_MS * MS);
}

static void slow_frame(void)
{
	const long long start = now();

	ringside_begin("frame");
	work();
	ringside_end();
	report_since(start);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*under_lock)(void);
static struct role *video;

static void hold_lock(void)
{
	pthread_mutex_lock(&lock);
	sem_post(&is_ready);
	under_lock();
	pthread_mutex_unlock(&lock);
}

/* logger takes the lock, and calls @function once audio waits for it. */
static void wait_for_lock(void (*function)(void))
{
	long long start;

	under_lock = function;
	cue(cast("logger", LOW, hold_lock));
	sem_wait(&is_ready);
	start = now();
	pthread_mutex_lock(&lock);
	report_since(start);
}

static void cue_video(void)
{
	cue(video);
}

static void inversion(void)
{
	video = cast("video", MIDDLE, work);
	wait_for_lock(cue_video);
}

static void cue_video_and_work(void)
{
	cue(video);
	work();
}

/* logger inherits audio's priority, so video has no part in the delay. */
static void inheritance(void)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&lock, &attributes);
	video = cast("video", MIDDLE, work);
	wait_for_lock(cue_video_and_work);
}

static void nap(void)
{
	sleep_for(FAULT_NS);
}

static void holder_sleeps(void)
{
	wait_for_lock(nap);
}

static void answer_cues(void)
{
	for (;;)
		sem_wait(&video->cue);
}

/*
 * On one CPU, the collector cannot run until the sleep. By then, a small ring has overflowed. The
 * sleep is long enough for the collector to empty it even on the checking kernel.
 */
static void flood_then_work(void)
{
	for (int i = 0; i < 5000; i++)
		cue(video);
	sleep_for(10 * FAULT_NS);
	work();
}

static void holder_floods(void)
{
	video = cast("video", MIDDLE, answer_cues);
	wait_for_lock(flood_then_work);
}

static int disk_fd;

static void open_disk(void)
{
	disk_fd = (int)MUST(open("/dev/nullb0", O_RDONLY | O_DIRECT));
}

static void read_disk(void)
{
	static _Alignas(BLOCK_SIZE) char block[BLOCK_SIZE];
	static atomic_int serial;

	/* Requests that lie far apart are not merged. */
	MUST(pread(disk_fd, block, BLOCK_SIZE, (off_t)serial++ << 24));
}

static void holder_reads(void)
{
	open_disk();
	wait_for_lock(read_disk);
}

static void slow_disk(void)
{
	long long start;

	open_disk();
	start = now();
	read_disk();
	report_since(start);
}

/* The disk takes one request at a time, and three are ahead. */
static void busy_disk(void)
{
	struct role *readers[3];
	long long start, ns;

	open_disk();
	for (size_t i = 0; i < 3; i++)
		readers[i] = cast("backup", HIGH, read_disk);
	for (size_t i = 0; i < 3; i++)
		cue(readers[i]);
	start = now();
	read_disk();
	ns = now() - start;
	report(ns, ns - FAULT_NS);
}

static void major_fault(void)
{
	const int fd = (int)MUST(open("/dev/nullb0", O_RDONLY));
	const volatile char *page = mmap(NULL, BLOCK_SIZE, PROT_READ, MAP_SHARED, fd, 1 << 24);
	long long start;

	MUST(madvise((void *)page, BLOCK_SIZE, MADV_RANDOM));
	start = now();
	(void)*page;
	report_since(start);
}

static void reclaim(void)
{
	const unsigned long address = strtoul(getenv("TRY_TO_FREE_PAGES") ?: "", NULL, 16);
	const long long start = now();

	tell_gadget("reclaim", address);
	report_since(start);
}

static void ask(int to, int from)
{
	send_byte(to);
	await_byte(from);
}

static void decode(void)
{
	await_byte(inner[1]);
	work();
	send_byte(inner[1]);
}

static void mix(void)
{
	await_byte(requests[0]);
	ask(inner[0], inner[0]);
	send_byte(replies[1]);
}

static void chain(void)
{
	long long start;

	MUST(pipe(requests));
	MUST(pipe(replies));
	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, inner));
	cue(cast("decoder", LOW, decode));
	cue(cast("mixer", MIDDLE, mix));
	start = now();
	ask(requests[1], replies[0]);
	report_since(start);
}

static void loopback(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const int listener = (int)MUST(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);
	long long start;

	MUST(bind(listener, (struct sockaddr *)&address, size));
	MUST(listen(listener, 1));
	MUST(getsockname(listener, (struct sockaddr *)&address, &size));
	inner[0] = (int)MUST(socket(AF_INET, SOCK_STREAM, 0));
	MUST(connect(inner[0], (struct sockaddr *)&address, size));
	inner[1] = (int)MUST(accept(listener, NULL, NULL));
	cue(cast("server", LOW, decode));
	start = now();
	ask(inner[0], inner[0]);
	report(now() - start, FAULT_NS);
}

static void slow_network(void)
{
	const int fd = (int)MUST(socket(AF_PACKET, SOCK_DGRAM, htons(GADGET_PROTOCOL)));
	long long start;

	tell_gadget("receive", FAULT_MS);
	start = now();
	await_byte(fd);
	report(now() - start, FAULT_NS);
}

static void await_gadget(void)
{
	const long long start = now();

	tell_gadget("await", 0);
	report(now() - start, FAULT_NS);
}

static void slow_device(void)
{
	tell_gadget("start-transfer", FAULT_MS);
	await_gadget();
}

static void slow_work(void)
{
	tell_gadget("queue-work", FAULT_MS);
	await_gadget();
}

static void work_then_queue(void)
{
	work();
	tell_gadget("queue-work", 0);
}

static void work_queued_late(void)
{
	cue(cast("logger", LOW, work_then_queue));
	await_gadget();
}

/* A timer that counts in ticks is up to two of them late, so this one is long. */
static void delayed_work(void)
{
	long long start;

	tell_gadget("delay-work", 10 * FAULT_MS);
	start = now();
	tell_gadget("await", 0);
	report_since(start);
}

static void driver_sleeps(void)
{
	const long long start = now();

	tell_gadget("nap", FAULT_MS);
	report_since(start);
}

static long long time_throttled(void)
{
	const int fd = (int)MUST(open("/sys/fs/cgroup/planted/cpu.stat", O_RDONLY));
	char text[1024] = "";

	MUST(read(fd, text, sizeof(text) - 1));
	close(fd);
	return number(strstr(text, "throttled_usec") + strlen("throttled_usec")) * 1000LL;
}

/* A period may have any phase, so this works until it is throttled for long. Returns how long. */
static long long work_until_throttled(void)
{
	long long last = now(), step = 0;

	for (; step < 50 * MS; last += step) {
		idle_loop();
		step = now() - last;
	}
	return step;
}

/* The caller has made the cgroup, with a quota that is a small part of its period. */
static void over_quota(void)
{
	long long before, ns;

	become("planted", FAIR, 0);
	write_file("/sys/fs/cgroup/planted/cgroup.threads", "0");
	/* Once throttled, it knows the phase: the next time will be for nearly a whole period. */
	work_until_throttled();
	MUST(prctl(PR_SET_NAME, "audio"));
	before = time_throttled();
	ns = work_until_throttled();
	/* The rest of that time was a wait behind the load. */
	report(ns, time_throttled() - before);
}

static void over_runtime(void)
{
	const struct {
		uint32_t size, policy;
		uint64_t flags;
		uint32_t nice, priority;
		uint64_t runtime, deadline, period;
	} attributes = { sizeof(attributes), SCHED_DEADLINE, 0, 0, 0, 5 * MS, 80 * MS, 80 * MS };
	cpu_set_t cpus;
	long long ns;

	memset(&cpus, 0xff, sizeof(cpus));
	MUST(sched_setaffinity(0, sizeof(cpus), &cpus));
	MUST(syscall(SYS_sched_setattr, 0, &attributes, 0));
	ns = work_until_throttled();
	report(ns, ns);
}

/* This has no fault. It logs each of its fifty periods. */
static void healthy(void)
{
	long long due = now();

	for (int i = 0; i < 50; i++) {
		due += 2 * MS;
		sleep_until(due);
		ringside_begin("frame");
		work_for(MS / 10);
		ringside_end();
	}
}

static void load_cpu(void)
{
	for (;;) {
		if (spares_first_cpu && !sched_getcpu())
			return;
		work_for(MS / 2);
		churn_pipes(2);
	}
}

static void load_timers(void)
{
	while (!spares_first_cpu) {
		sleep_for(MS / 3);
		work_for(MS / 50);
	}
}

static void start_load(void)
{
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		cue(cast_on(cpu, "ticker", FAIR, load_timers));
		cue(cast_on(cpu, "compiler", FAIR, load_cpu));
	}
}

int main(int argc, char **argv)
{
#define FAULT(function)             \
	{                           \
#function, function \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} faults[] = {
		FAULT(preempted_at_timer),
		FAULT(preempted_at_work),
		FAULT(preempted_by_waker),
		FAULT(irqs_off),
		FAULT(raw_lock),
		FAULT(preempt_off),
		FAULT(tasklet),
		FAULT(slow_handler),
		FAULT(storm),
		FAULT(deep_idle),
		FAULT(slow_frame),
		FAULT(inversion),
		FAULT(inheritance),
		FAULT(holder_sleeps),
		FAULT(holder_reads),
		FAULT(holder_floods),
		FAULT(slow_disk),
		FAULT(busy_disk),
		FAULT(major_fault),
		FAULT(reclaim),
		FAULT(chain),
		FAULT(loopback),
		FAULT(slow_network),
		FAULT(slow_device),
		FAULT(slow_work),
		FAULT(work_queued_late),
		FAULT(delayed_work),
		FAULT(driver_sleeps),
		FAULT(over_quota),
		FAULT(over_runtime),
		FAULT(healthy),
	};

	sem_init(&is_ready, 0, 0);
	/* It takes its name last, so that no trigger for that fires as the stage is set. */
	become("planted", AUDIO, 0);
	ringside_is_recording();
	if (argc > 2)
		start_load();
	for (size_t i = 0; argc > 1 && i < sizeof(faults) / sizeof(*faults); i++) {
		if (strcmp(faults[i].name, argv[1]) != 0)
			continue;
		MUST(prctl(PR_SET_NAME, "audio"));
		faults[i].run();
		return 0;
	}
	errx(2, "no such fault: see the source");
}
