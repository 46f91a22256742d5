// SPDX-License-Identifier: MIT
/* System calls, faults, signals and lock waits whose truth is known. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "workload.h"

#define PAGE 4096

/* Calls fsync() on @fd, and logs the path that the trace should give it. */
static void expect(int fd)
{
	char link[32], target[1024] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	MUST(readlink(link, target, sizeof(target) - 1));
	puts(target);
	fflush(stdout);
	fsync(fd);
}

static int create(const char *path)
{
	return (int)MUST(open(path, O_CREAT | O_RDWR, 0644));
}

static void *reopen_as_20(void *path)
{
	MUST(dup2(create(path), 20));
	return NULL;
}

static int pass_through_socket(int fd)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(int))];
	} control = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };
	int ends[2];

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
	expect(ends[0]);
	MUST(sendmsg(ends[0], &message, 0));
	close(fd);
	MUST(recvmsg(ends[1], &message, 0));
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

/* Calls fsync() on descriptors that each came about in another way. */
static void descriptors(char **arguments)
{
	int ends[2], fd = create("plain");

	expect(STDIN_FILENO);
	expect(fd);
	expect((int)MUST(fcntl(fd, F_DUPFD, 30)));
	close(fd);
	expect(create("reused"));
	MUST(pipe(ends));
	expect(ends[1]);
	expect((int)MUST(eventfd(0, 0)));
	expect(pass_through_socket(create("passed")));
	pthread_join(start_thread(reopen_as_20, "by a thread"), NULL);
	expect(20);
	if (!MUST(fork())) {
		reopen_as_20("by a child");
		expect(20);
		_exit(0);
	}
	await_child();
	expect(20);
	MUST(rename("by a thread", "renamed"));
	expect(20);
	MUST(symlink("/host/ready", "link"));
	expect((int)MUST(open("link", O_PATH)));
	MUST(execlp("calls", "calls", "inherited", NULL));
}

static void inherited(char **arguments)
{
	expect(20);
}

/* Calls fchmod() on files whose names end in each byte of a word, and then on no file. */
static void change_modes(char **arguments)
{
	char name[8] = "";

	for (mode_t mode = 0; mode < 4; mode++) {
		name[mode] = 'x';
		MUST(fchmod(create(name), 0600 + mode));
	}
	fchmod(99, 0604);
	fchmod(AT_FDCWD, 0605);
}

/* Returns a copy of @text, in a page that is not mapped until a call touches it. */
static const char *untouched(const char *text)
{
	const int fd = (int)MUST(memfd_create("text", 0));

	MUST(write(fd, text, strlen(text) + 1));
	return mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
}

/* Makes calls with relative, bad and not yet mapped names. */
static void names(char **arguments)
{
	const int root = (int)MUST(open("/", O_PATH));
	char long_name[600] = "";

	memset(long_name, 'x', sizeof(long_name) - 1);
	MUST(mkdirat(AT_FDCWD, "sub", 0755));
	mkdirat(AT_FDCWD, "./sub//", 0755);
	mkdirat(AT_FDCWD, "../job/sub/../sub", 0755);
	mkdirat(root, "proc", 0755);
	mkdirat(root, "/missing/absolute", 0755);
	mkdirat(AT_FDCWD, "", 0755);
	mkdirat(AT_FDCWD, (const char *)8, 0755);
	mkdirat(AT_FDCWD, long_name, 0755);
	MUST(chdir(untouched("sub")));
	MUST(mkdirat(AT_FDCWD, untouched("late"), 0755));
	MUST(syscall(SYS_renameat2, AT_FDCWD, "late", root, untouched("tmp/job/moved"), 0));
	syscall(599, 1, 2, 3, 4, 5, 6);
	MUST(execl(untouched("../../../bin/true"), "true", NULL));
}

static void *run_true(void *unused)
{
	MUST(execlp("true", "true", NULL));
	return NULL;
}

static void exec_in_thread(char **arguments)
{
	pthread_join(start_thread(run_true, NULL), NULL);
}

/* Calls getppid() COUNT times, and then runs COMMAND if there is one. */
static void count(char **arguments)
{
	for (long left = number(arguments[0]); left; left--)
		syscall(SYS_getppid);
	if (arguments[1])
		MUST(execv(arguments[1], arguments + 1));
}

static void log_faults(void)
{
	struct rusage usage;

	MUST(getrusage(RUSAGE_SELF, &usage));
	printf("%ld %ld\n", usage.ru_minflt, usage.ru_majflt);
}

/* Reads every third page of FILE, and writes 100 new ones. Logs the counts, and the addresses. */
static void faults(char **arguments)
{
	const int fd = (int)MUST(open(arguments[0], O_RDONLY));
	volatile char *file = mmap(NULL, 60 * PAGE, PROT_READ, MAP_PRIVATE, fd, 4 * PAGE);
	volatile char *memory = mmap(NULL, 101 * PAGE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(madvise((void *)file, 60 * PAGE, MADV_RANDOM));
	printf("%lu %lu\n", (unsigned long)file, (unsigned long)memory);
	log_faults();
	for (int page = 0; page < 60; page += 3)
		(void)file[page * PAGE + 8];
	for (int page = 0; page < 100; page++)
		memory[page * PAGE + 16] = 1;
	MUST(getcwd((char *)memory + 100 * PAGE, PAGE) ? 0 : -1);
	log_faults();
}

static void ignore(int number)
{
}

static void signals(char **arguments)
{
	signal(SIGUSR2, ignore);
	for (long left = number(arguments[0]); left; left--)
		MUST(raise(SIGUSR2));
	printf("%d\n", getpid());
}

static void *append_and_sync(void *path)
{
	const int fd = (int)MUST(open(path, O_CREAT | O_WRONLY | O_APPEND | O_DIRECT, 0644));
	static char page[PAGE] __attribute__((aligned(PAGE)));

	for (int i = 0; i < 20; i++) {
		/* From a position inside the file, ext4 would first take the lock to read. */
		MUST(lseek(fd, 1 << 30, SEEK_SET));
		MUST(write(fd, page, PAGE));
	}
	return NULL;
}

/* Direct writes that extend FILE hold its lock while they wait for the disk. */
static void contend(char **arguments)
{
	const pthread_t other = start_thread(append_and_sync, arguments[0]);

	append_and_sync(arguments[0]);
	pthread_join(other, NULL);
}

static atomic_bool is_torn_down;
/* The limit keeps all the events within a ring, however slow the other threads are. */
static atomic_long uses, use_limit;

static void *use_descriptor_20(void *unused)
{
	while (!is_torn_down) {
		if (uses < use_limit) {
			fsync(20);
			faccessat(AT_FDCWD, "file", F_OK, 0);
			uses++;
		}
		sleep_for(1000);
	}
	return NULL;
}

/* Returns when the other thread has used descriptor 20 as it is now. That thread goes on. */
static void await_use(void)
{
	const long before = uses;

	use_limit = before + 100;
	/* The first use to end may have begun earlier. */
	while (uses < before + 2)
		sleep_for(MS / 10);
}

/* Renames, unmounts and closes what another thread is using, 100 times. */
static void teardown(char **arguments)
{
	const pthread_t user = start_thread(use_descriptor_20, NULL);
	int ends[2];

	MUST(mkdir("/tmp/job/top", 0755));
	for (int round = 0; round < 100; round++) {
		MUST(mount("none", "/tmp/job/top", "tmpfs", 0, NULL));
		MUST(mkdir("/tmp/job/top/short", 0755));
		MUST(chdir("/tmp/job/top/short"));
		MUST(dup2(ends[0] = create("file"), 20));
		close(ends[0]);
		await_use();
		MUST(rename("../short", "../a name too long to lie inside the dentry itself"));
		MUST(umount2("/tmp/job/top", MNT_DETACH));
		MUST(chdir("/"));
		MUST(pipe(ends));
		MUST(dup2(ends[0], 20));
		close(ends[0]);
		close(ends[1]);
		await_use();
	}
	is_torn_down = true;
	pthread_join(user, NULL);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "descriptors", 0, descriptors },
		{ "modes", 0, change_modes },
		{ "inherited", 0, inherited },
		{ "names", 0, names },
		{ "exec-in-thread", 0, exec_in_thread },
		{ "count", COMMAND, count },
		{ "faults", 1, faults },
		{ "signals", 1, signals },
		{ "contend", 1, contend },
		{ "teardown", 0, teardown },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
