// SPDX-License-Identifier: MIT
/*
 * A user-space driver of QEMU's e1000, and other uses of memory that a tracer must leave alone.
 * It needs frame pointers. The FILE and OFFSET of a mode say where the device can be mapped.
 */
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "../workloads/workload.h"

#define PAGE 4096L
#define HUGE_PAGE (2L << 20)
#define STACK_SIZE (16 * PAGE)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define MEMFD_SECRET 447

/* Reading ICR clears the interrupt causes, and writing to ICS sets them. */
#define ICR 0xc0
#define ICS 0xc8

/* Enough for several samples, where a nanosecond is an instruction. */
#define SPINS 2000000L

/* Where a frame has its caller's frame pointer, in words from its own. */
#if defined(__arm__)
#define SAVED_FP (-1)
#elif defined(__riscv)
#define SAVED_FP (-2)
#else
#define SAVED_FP 0
#endif

static char *device;

static char *map(void *address, long size, int flags, int fd, long long offset)
{
	char *start = mmap(address, size, READ_WRITE, flags, fd, offset);

	if (start == MAP_FAILED)
		err(1, "mmap");
	return start;
}

static char *map_resident(long size)
{
	return map(NULL, size, ANONYMOUS | MAP_POPULATE, -1, 0);
}

static char *map_device(void *address, char **arguments)
{
	const int fd = MUST(open(arguments[0], O_RDWR));
	char *start = map(address, PAGE, MAP_SHARED | (address ? MAP_FIXED : 0), fd,
			  strtoll(arguments[1], NULL, 0));

	close(fd);
	return start;
}

/* Logs whether an event of the device is still there after @action. */
static void check(const char *name, void (*action)(void))
{
	*(volatile uint32_t *)(device + ICS) = 1;
	action();
	printf("%s %s\n", name, *(volatile uint32_t *)(device + ICR) & 1 ? "kept" : "lost");
}

/* Gives @path to a call that refuses its flags, so that the kernel itself does not read it. */
static void show_path(const char *path)
{
	if (unlinkat(AT_FDCWD, path, -1) == 0 || errno != EINVAL)
		err(1, "unlinkat");
}

/* It spins itself, because on ARM no frame pointer leads out of a function that calls none. */
static __attribute__((noipa)) void sleep_and_spin(void)
{
	sleep_for(2 * MS);
	for (volatile long i = 0; i < SPINS; i++)
		;
}

static __attribute__((noipa)) void stray_frame_pointer(void)
{
	void *volatile *saved = (void **)__builtin_frame_address(0) + SAVED_FP;
	void *caller = *saved;

	*saved = (void **)(device + ICR) - SAVED_FP;
	sleep_and_spin();
	*saved = caller;
}

/* A probe of it finds the fifth and sixth arguments on the stack, on 32-bit ARM. */
__attribute__((noipa)) long count_down(long count)
{
	return count - 1;
}

static __attribute__((noipa)) void stray_stack_pointer(void)
{
	long count = SPINS;
	char *other = device + ICR;

#if defined(__x86_64__)
	asm volatile("xchg %1, %%rsp; 1: dec %0; jnz 1b; xchg %1, %%rsp"
		     : "+r"(count), "+r"(other));
#elif defined(__aarch64__)
	asm volatile("mov x9, sp; mov sp, %1; 1: subs %0, %0, 1; b.ne 1b; mov sp, x9"
		     : "+r"(count), "+r"(other)::"x9", "cc");
#elif defined(__arm__)
	asm volatile("mov r4, sp; mov sp, %1; bl count_down; 1: subs %0, #1; bne 1b; mov sp, r4"
		     : "+r"(count), "+r"(other)::"r0", "r4", "lr", "cc");
#else
	asm volatile("mv t0, sp; mv sp, %1; 1: addi %0, %0, -1; bnez %0, 1b; mv sp, t0"
		     : "+r"(count), "+r"(other)::"t0");
#endif
}

static void stray_path(void)
{
	show_path(device + ICR);
}

static void check_all(void)
{
	check("stack", sleep_and_spin);
	check("frame-pointer", stray_frame_pointer);
	check("stack-pointer", stray_stack_pointer);
	check("path", stray_path);
}

/* A device's own read must show, or the checks prove nothing. */
static void read_register(void)
{
	(void)*(volatile uint32_t *)(device + ICR);
}

/* drive FILE OFFSET: runs on a stack that ends where the device begins. */
static void drive(char **arguments)
{
	char *stack = map_resident(STACK_SIZE + PAGE);
	ucontext_t here, there;

	device = map_device(stack + STACK_SIZE, arguments);
	check("driver", read_register);
	MUST(getcontext(&there));
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE };
	there.uc_link = &here;
	makecontext(&there, check_all, 0);
	MUST(swapcontext(&here, &there));

	show_path(memcpy(device - sizeof("/ends"), "/ends", sizeof("/ends")));
	show_path(memcpy(device - strlen("/runs-on"), "/runs-on", strlen("/runs-on")));
}

static char *contested;
static volatile bool is_over;

static void *show_contested(void *unused)
{
	while (!is_over)
		show_path(contested + ICR);
	return NULL;
}

static char **race_arguments;

static void swap_mappings(void)
{
	const int ram = MUST(memfd_create("path", 0));
	pthread_t thread;

	MUST(pwrite(ram, "/ram", sizeof("/ram"), ICR));
	thread = start_thread(show_contested, NULL);
	for (long round = number(race_arguments[2]); round; round--) {
		map(contested, PAGE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, ram, 0);
		show_path(contested + ICR);
		map_device(contested, race_arguments);
		MUST(munmap(contested, PAGE));
	}
	is_over = true;
	pthread_join(thread, NULL);
}

/* race FILE OFFSET ROUNDS: one thread's path is by turns in RAM, in the device and unmapped. */
static void race(char **arguments)
{
	/* Nothing else is mapped near it, so its page table is freed in each round. */
	contested = (char *)0x50000000;
	race_arguments = arguments;
	device = map_device(NULL, arguments);
	check("race", swap_mappings);
}

/* path FILE OFFSET: shows a path that lies in that mapping. */
static void path(char **arguments)
{
	show_path(strcpy(map_device(NULL, arguments), "/mapped"));
}

/* strings: shows and logs paths of each short length, at each place around a page's end. */
static void strings(char **arguments)
{
	char *pages = map_resident(2 * PAGE);

	for (int length = 1; length < 20; length++) {
		for (char *start = pages + PAGE - 28; start <= pages + PAGE; start++) {
			memset(pages + PAGE - 64, '?', 128);
			sprintf(start, "%.*s", length, "/abcdefghijklmnopqrstuvwxyz");
			show_path(start);
			puts(start);
		}
	}
}

/* kinds: shows a path in a huge page, one in the zero page, and one in secret memory. */
static void kinds(char **arguments)
{
	char *huge = map(NULL, HUGE_PAGE, ANONYMOUS | MAP_HUGETLB, -1, 0);
	volatile char *zero = map(NULL, PAGE, ANONYMOUS, -1, 0);
	const int secret = MUST(syscall(MEMFD_SECRET, 0));

	show_path(strcpy(huge + 301 * PAGE - 3, "/huge"));
	(void)*zero;
	unlinkat(MUST(open("/proc", O_PATH)), (char *)zero, -1);
	MUST(ftruncate(secret, PAGE));
	show_path(strcpy(map(NULL, PAGE, MAP_SHARED, secret, 0), "/secret"));
}

static bool is_resident(char *page)
{
	unsigned char state;

	MUST(mincore(page, PAGE, &state));
	return state & 1;
}

/* untouched: shows paths in a page that was never used, and in one that has not been for long. */
static void untouched(char **arguments)
{
	const int file = MUST(memfd_create("idle", 0));
	char *absent = map(NULL, PAGE, ANONYMOUS, -1, 0), *idle;

	show_path(absent);
	printf("resident %d\n", is_resident(absent));
	fflush(stdout);

	MUST(write(file, "/idle", sizeof("/idle")));
	idle = map(NULL, PAGE, MAP_SHARED | MAP_POPULATE, file, 0);
	write_file("/proc/self/clear_refs", "1");
	/* That leaves the TLB as it is, and this flushes it. */
	MUST(mprotect(idle, PAGE, PROT_READ));
	show_path(idle);
	MUST(system("grep -A 20 memfd:idle /proc/$PPID/smaps | grep Referenced"));
}

/* watched: shows a path in a page whose faults go to a userfaultfd, and logs if one did. */
static void watched(char **arguments)
{
	const int faults = MUST(syscall(SYS_userfaultfd, O_NONBLOCK));
	char *page = map(NULL, PAGE, ANONYMOUS, -1, 0);
	struct uffdio_register range = { { (uintptr_t)page, PAGE }, UFFDIO_REGISTER_MODE_MISSING };
	struct uffd_msg message;

	MUST(ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	MUST(ioctl(faults, UFFDIO_REGISTER, &range));
	show_path(page);
	printf("faulted %d\n", read(faults, &message, sizeof(message)) > 0);
}

static __attribute__((noipa)) void *nap(void *count)
{
	for (long left = number(count); left; left--)
		sleep_for(2 * MS);
	return NULL;
}

/* thread NAPS: sleeps in a thread that has much resident memory just above its stack. */
static void thread(char **arguments)
{
	pthread_attr_t attributes;
	pthread_t napper;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, map_resident(8 * STACK_SIZE), 4 * STACK_SIZE);
	errno = pthread_create(&napper, &attributes, nap, arguments[0]);
	if (errno)
		err(1, "pthread_create");
	pthread_join(napper, NULL);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "drive", 2, drive },	   { "race", 3, race },	    { "path", 2, path },
		{ "strings", 0, strings }, { "kinds", 0, kinds },   { "untouched", 0, untouched },
		{ "watched", 0, watched }, { "thread", 1, thread }, { 0 },
	};

	return run_mode(modes, argc, argv);
}
