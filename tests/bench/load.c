// SPDX-License-Identifier: MIT
/*
 * The benchmark's loads. "load NAME ITERATIONS" waits for $LOAD_WAIT_MS and does them. It logs the
 * nanoseconds that they took, and the CPU's busy time before and after that wait. "load busy" logs
 * only the busy time. Under QEMU's -icount, a nanosecond is an instruction.
 */
#include <dirent.h>
#include <limits.h>
#include <linux/random.h>
#include <pty.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "../workloads/workload.h"

#define PAGE 4096L
#define MAX_SLEEPERS 32768

static char page[PAGE] __attribute__((aligned(PAGE)));

/* Returns CPU 0's, or -1 if the kernel does not tell. /proc/stat has it too, but only to 10 ms. */
static long long busy_time(void)
{
	static const char *const idle_fields[] = { ".idle_sleeptime", ".iowait_sleeptime" };
	static char text[1 << 16];
	const int fd = (int)MUST(open("/proc/timer_list", O_RDONLY));
	long long busy = now();
	size_t size = 0;

	for (long got; (got = MUST(read(fd, text + size, sizeof(text) - 1 - size)));)
		size += (size_t)got;
	close(fd);
	for (size_t i = 0; i < 2; i++) {
		const char *field = strstr(text, idle_fields[i]);

		if (!field)
			return -1;
		busy -= strtoll(field + strcspn(field, ":") + 1, NULL, 10);
	}
	return busy;
}

static void measure(void (*load)(long iterations), const char *iterations)
{
	const char *wait_ms = getenv("LOAD_WAIT_MS");
	const long long busy_before_wait = busy_time();
	long long busy, start;

	if (wait_ms)
		sleep_for(number(wait_ms) * MS);
	busy = busy_time();
	start = now();
	load(number(iterations));
	printf("%lld %lld %lld\n", now() - start, busy_before_wait, busy);
}

/* null_blk, because the latency of a real disk would be counted as instructions. */
static void read_blocks(long count)
{
	const int fd = (int)MUST(open("/dev/nullb0", O_RDONLY | O_DIRECT));

	while (count--)
		MUST(pread(fd, page, PAGE, count % 4096 * PAGE));
}

static void call_getppid(long count)
{
	while (count--)
		getppid();
}

static __attribute__((noinline)) void compute(long depth) // NOLINT(misc-no-recursion)
{
	for (volatile int i = 0; !depth && i < 10000; i++)
		;
	if (depth)
		compute(depth - 1);
	page[0] = 0;
}

static void compute_deeply(long count)
{
	while (count--)
		compute(8);
}

/* A terminal's reader keeps a mutex while it waits, so a second one contends even on one CPU. */
static void contend(long count)
{
	int terminal, line, answers[2];
	struct termios raw = { 0 };
	pid_t readers[2];

	cfmakeraw(&raw);
	MUST(openpty(&terminal, &line, NULL, &raw, NULL));
	MUST(pipe(answers));
	for (size_t i = 0; i < 2; i++)
		if (!(readers[i] = (pid_t)MUST(fork())))
			for (;;)
				MUST(write(answers[1], page, (size_t)MUST(read(line, page, 1))));
	MUST(setpriority(PRIO_PROCESS, 0, 19));
	while (count--) {
		MUST(write(terminal, page, 1));
		MUST(read(answers[0], page, 1));
	}
	kill(readers[0], SIGKILL);
	kill(readers[1], SIGKILL);
}

/* What a compiler might do: write a file, read it back, read the disk, and clean up. */
static void imitate_compiler(char **arguments)
{
	const int fd = (int)MUST(open("/tmp/load.o", O_RDWR | O_CREAT | O_TRUNC, 0600));

	for (long at = 0; at < 8 * PAGE; at += PAGE)
		MUST(write(fd, page, PAGE));
	for (long at = 0; at < 8 * PAGE; at += PAGE)
		MUST(pread(fd, page, PAGE, at));
	read_blocks(4);
	MUST(unlink("/tmp/load.o"));
}

static void run_each(char *const *command, long count)
{
	while (count--) {
		if (!MUST(fork()))
			MUST(execv(command[0], command));
		await_child();
	}
}

static void imitate_build(long count)
{
	run_each((char *[]){ "/proc/self/exe", "step", NULL }, count);
}

static void build(long count)
{
	run_each((char *[]){ "/bin/compile", NULL }, count);
}

static void run_mixed(char **arguments)
{
	measure(imitate_build, arguments[0]);
}

static void run_gcc(char **arguments)
{
	measure(build, arguments[0]);
}

static void run_compute(char **arguments)
{
	measure(compute_deeply, arguments[0]);
}

static void run_contend(char **arguments)
{
	measure(contend, arguments[0]);
}

static void run_syscall(char **arguments)
{
	measure(call_getppid, arguments[0]);
}

static void run_switch(char **arguments)
{
	measure(ping_pong, arguments[0]);
}

static void run_kmem(char **arguments)
{
	measure(churn_pipes, arguments[0]);
}

/* The test driver fires a trace event for each. */
static void send_frames(long count)
{
	char command[32];

	snprintf(command, sizeof(command), "frames %ld", count);
	write_file("/dev/gadget", command);
}

static void run_driver(char **arguments)
{
	measure(send_frames, arguments[0]);
}

static void run_block(char **arguments)
{
	measure(read_blocks, arguments[0]);
}

/* As cyclictest: sleeps COUNT times for a millisecond, and logs the "MEAN WORST" lateness. */
static void measure_wakeups(char **arguments)
{
	const long count = number(arguments[0]);
	long long sum = 0, worst = 0;

	MUST(mlockall(MCL_CURRENT));
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 80 }));
	for (long i = 0; i < count; i++) {
		const long long due = now() + MS;
		long long late;

		sleep_for(MS);
		late = now() - due;
		sum += late;
		worst = late > worst ? late : worst;
	}
	printf("%lld %lld\n", count > 0 ? sum / count : 0, worst);
}

static volatile sig_atomic_t is_told_to_end;

static void tell_to_end(int signal)
{
	is_told_to_end = true;
}

/* As cyclictest: wakes after every pause of so many nanoseconds, until SIGTERM logs the worst. */
static void watch_lateness(char **arguments)
{
	const long pause = number(arguments[0]);
	long long worst = 0;

	signal(SIGTERM, tell_to_end);
	MUST(mlockall(MCL_CURRENT));
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 80 }));
	name_myself("lateness", 0);
	while (!is_told_to_end) {
		const long long due = now() + pause;
		long long late;

		sleep_for(pause);
		late = now() - due;
		worst = late > worst ? late : worst;
	}
	printf("%lld\n", worst);
}

static void *pause_for_ever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static void do_nothing(int signal)
{
}

/* Leaves a child with so many more threads, which sleep, and logs its pid. */
static void leave_threads(char **arguments)
{
	pthread_attr_t small;
	int ready[2];
	long child;

	MUST(pipe(ready));
	child = MUST(fork());
	if (child) {
		close(ready[1]);
		if (MUST(read(ready[0], page, 1)) != 1)
			errx(1, "the threads did not start");
		printf("%ld\n", child);
		return;
	}
	/* Each runs as soon as it is woken, so the counts do not depend on the tracer's speed. */
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	signal(SIGUSR1, do_nothing);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	pthread_setattr_default_np(&small);
	for (long left = number(arguments[0]); left; left--)
		start_thread(pause_for_ever, NULL);
	MUST(write(ready[1], page, 1));
	pause_for_ever(NULL);
}

static struct {
	long pid;
	long tids[MAX_SLEEPERS];
	long count;
	long cpus;
	atomic_long wakings_left;
} sleepers;

/* QEMU runs one CPU for milliseconds at a time, unless it spins. Real CPUs' events mingle. */
static void let_next_cpu_run(void)
{
#ifdef __x86_64__
	__builtin_ia32_pause();
#endif
}

static void *wake_sleepers_of(void *cpu_number)
{
	const long cpu = (long)cpu_number;

	pin(0, cpu);
	for (long i = cpu; sleepers.wakings_left-- > 0; i += sleepers.cpus) {
		if (i >= sleepers.count)
			i = cpu;
		MUST(syscall(SYS_tgkill, sleepers.pid, sleepers.tids[i], SIGUSR1));
		let_next_cpu_run();
	}
	return NULL;
}

/* The CPUs share one count. So CPU 0 is busy to the end, and its time includes all of theirs. */
static void wake_sleepers(long count)
{
	const long cpus = sleepers.cpus;
	pthread_t wakers[CPU_SETSIZE];

	sleepers.wakings_left = count;
	for (long cpu = 1; cpu < cpus; cpu++)
		wakers[cpu] = start_thread(wake_sleepers_of, (void *)cpu);
	wake_sleepers_of(0);
	for (long cpu = 1; cpu < cpus; cpu++)
		pthread_join(wakers[cpu], NULL);
}

/* "wake PID ITERATIONS" shares out what "threads" left among the CPUs, and wakes them in turn. */
static void run_wake(char **arguments)
{
	char path[32];
	DIR *folder;

	sleepers.pid = number(arguments[0]);
	sleepers.cpus = sysconf(_SC_NPROCESSORS_ONLN);
	snprintf(path, sizeof(path), "/proc/%ld/task", sleepers.pid);
	folder = opendir(path);
	if (!folder)
		err(1, "%s", path);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		const long tid = number(entry->d_name);

		if (!tid)
			continue;
		if (sleepers.count == MAX_SLEEPERS)
			errx(1, "there are more than %d threads", MAX_SLEEPERS);
		pin(tid, sleepers.count % sleepers.cpus);
		sleepers.tids[sleepers.count++] = tid;
	}
	closedir(folder);
	measure(wake_sleepers, arguments[1]);
}

static void *end_at_once(void *unused)
{
	return NULL;
}

static void churn_threads(long count)
{
	while (count--)
		pthread_join(start_thread(end_at_once, NULL), NULL);
}

static void run_churn(char **arguments)
{
	measure(churn_threads, arguments[0]);
}

static void show_busy(char **arguments)
{
	const long long busy = busy_time();

	if (busy < 0)
		errx(1, "/proc/timer_list has no idle times. Count instructions on Linux 6.12.");
	printf("%lld\n", busy);
}

/* Until the kernel trusts its random pool, exec costs more. */
static void seed(char **arguments)
{
	MUST(ioctl((int)MUST(open("/dev/random", O_WRONLY)), RNDADDTOENTCNT, &(int){ 512 }));
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "switch", 1, run_switch },
		{ "syscall", 1, run_syscall },
		{ "kmem", 1, run_kmem },
		{ "block", 1, run_block },
		{ "driver", 1, run_driver },
		{ "mixed", 1, run_mixed },
		{ "step", 0, imitate_compiler },
		{ "gcc", 1, run_gcc },
		{ "compute", 1, run_compute },
		{ "contend", 1, run_contend },
		{ "wakeups", 1, measure_wakeups },
		{ "lateness", 1, watch_lateness },
		{ "threads", 1, leave_threads },
		{ "wake", 2, run_wake },
		{ "churn", 1, run_churn },
		{ "busy", 0, show_busy },
		{ "seed", 0, seed },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
