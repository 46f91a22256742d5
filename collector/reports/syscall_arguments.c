// SPDX-License-Identifier: MIT
/* The numbers are written out, since a trace may be of another architecture than ours. */
#include "reports/syscall_arguments.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/syscalls.h"

/*
 * The bits in ->mask hold one of ->values, and the others are ->flags. Each list has names
 * without their ->prefix. A name's number is one more, or for a flag twice, the last; or follows '='.
 */
static const struct constants {
	const char *prefix;
	uint32_t mask;
	const char *values;
	const char *flags;
} sets[CONSTANT_SETS] = {
#define SIGNALS                                                                                 \
	"SIGHUP=1 SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV " \
	"SIGUSR2 SIGPIPE SIGALRM SIGTERM SIGSTKFLT SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN "    \
	"SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGIO SIGPWR SIGSYS"
	/* clang-format off */
	[CONSTANT_SIGNAL] = { "", UINT32_MAX, SIGNALS, "" },
	[CONSTANT_CLONE] = { "", 0xff, SIGNALS,
		"CLONE_VM=0x100 CLONE_FS CLONE_FILES CLONE_SIGHAND CLONE_PIDFD CLONE_PTRACE "
		"CLONE_VFORK CLONE_PARENT CLONE_THREAD CLONE_NEWNS CLONE_SYSVSEM CLONE_SETTLS "
		"CLONE_PARENT_SETTID CLONE_CHILD_CLEARTID CLONE_DETACHED CLONE_UNTRACED "
		"CLONE_CHILD_SETTID CLONE_NEWCGROUP CLONE_NEWUTS CLONE_NEWIPC CLONE_NEWUSER "
		"CLONE_NEWPID CLONE_NEWNET CLONE_IO" },
	[CONSTANT_OPEN] = { "O_", 3, "RDONLY=0 WRONLY RDWR",
		"CREAT=0x40 EXCL NOCTTY TRUNC APPEND NONBLOCK SYNC=0x101000 DSYNC=0x1000 ASYNC "
		"TMPFILE=0x410000 DIRECT=0x4000 LARGEFILE DIRECTORY NOFOLLOW NOATIME CLOEXEC "
		"PATH=0x200000" },
	[CONSTANT_PROT] = { "PROT_", 0, "NONE=0", "READ=1 WRITE EXEC" },
	[CONSTANT_MAP] = { "MAP_", 0xf, "SHARED=1 PRIVATE SHARED_VALIDATE",
		"FIXED=0x10 ANONYMOUS GROWSDOWN=0x100 DENYWRITE=0x800 EXECUTABLE LOCKED NORESERVE "
		"POPULATE NONBLOCK STACK HUGETLB SYNC FIXED_NOREPLACE" },
	[CONSTANT_FUTEX] = { "FUTEX_", 0x7f,
		"WAIT=0 WAKE FD REQUEUE CMP_REQUEUE WAKE_OP LOCK_PI UNLOCK_PI TRYLOCK_PI WAIT_BITSET "
		"WAKE_BITSET WAIT_REQUEUE_PI CMP_REQUEUE_PI LOCK_PI2",
		"PRIVATE_FLAG=0x80 CLOCK_REALTIME" },
	[CONSTANT_FCNTL] = { "F_", UINT32_MAX,
		"DUPFD=0 GETFD SETFD GETFL SETFL GETLK SETLK SETLKW SETOWN GETOWN SETSIG GETSIG GETLK64 "
		"SETLK64 SETLKW64 OFD_GETLK=36 OFD_SETLK OFD_SETLKW SETLEASE=1024 GETLEASE NOTIFY "
		"DUPFD_CLOEXEC=1030 SETPIPE_SZ GETPIPE_SZ ADD_SEALS GET_SEALS", "" },
	[CONSTANT_WHENCE] = { "SEEK_", UINT32_MAX, "SET=0 CUR END DATA HOLE", "" },
	[CONSTANT_ACCESS] = { "", 0, "F_OK=0", "R_OK=4 W_OK=2 X_OK=1" },
	[CONSTANT_AT] = { "AT_", 0, "",
		"SYMLINK_NOFOLLOW=0x100 REMOVEDIR SYMLINK_FOLLOW NO_AUTOMOUNT EMPTY_PATH" },
	[CONSTANT_CLOCK] = { "CLOCK_", UINT32_MAX,
		"REALTIME=0 MONOTONIC PROCESS_CPUTIME_ID THREAD_CPUTIME_ID MONOTONIC_RAW REALTIME_COARSE "
		"MONOTONIC_COARSE BOOTTIME REALTIME_ALARM BOOTTIME_ALARM TAI=11", "" },
	[CONSTANT_FAMILY] = { "AF_", UINT32_MAX,
		"UNSPEC=0 UNIX INET INET6=10 NETLINK=16 PACKET CAN=29 TIPC BLUETOOTH ALG=38 VSOCK=40 "
		"XDP=44", "" },
	[CONSTANT_SOCKET] = { "SOCK_", 0xf, "STREAM=1 DGRAM RAW RDM SEQPACKET",
		"NONBLOCK=0x800 CLOEXEC=0x80000" },
	[CONSTANT_MESSAGE] = { "MSG_", 0, "",
		"OOB=1 PEEK DONTROUTE TRUNC=0x20 DONTWAIT EOR WAITALL CONFIRM=0x800 ERRQUEUE=0x2000 "
		"NOSIGNAL MORE CMSG_CLOEXEC=0x40000000" },
	[CONSTANT_ADVICE] = { "MADV_", UINT32_MAX,
		"NORMAL=0 RANDOM SEQUENTIAL WILLNEED DONTNEED FREE=8 REMOVE DONTFORK DOFORK MERGEABLE "
		"UNMERGEABLE HUGEPAGE NOHUGEPAGE DONTDUMP DODUMP WIPEONFORK KEEPONFORK COLD PAGEOUT "
		"POPULATE_READ POPULATE_WRITE", "" },
	[CONSTANT_POLICY] = { "SCHED_", 0xff, "OTHER=0 FIFO RR BATCH IDLE=5 DEADLINE EXT",
		"RESET_ON_FORK=0x40000000" },
	[CONSTANT_SIGMASK] = { "SIG_", UINT32_MAX, "BLOCK=0 UNBLOCK SETMASK", "" },
	[CONSTANT_EPOLL] = { "EPOLL_CTL_", UINT32_MAX, "ADD=1 DEL MOD", "" },
	[CONSTANT_WAIT] = { "W", 0, "", "NOHANG=1 UNTRACED EXITED CONTINUED" },
	[CONSTANT_DIRECTORY] = { "AT_", UINT32_MAX, "FDCWD=0xffffff9c", "" },
	/* clang-format on */
};

/* Which argument of which calls takes which constants. */
static const struct {
	const char *calls; /* a shell pattern */
	unsigned int argument;
	enum constant_set set;
} uses[] = {
	{ "open", 1, CONSTANT_OPEN },
	{ "openat", 2, CONSTANT_OPEN },
	{ "mmap*", 2, CONSTANT_PROT },
	{ "*mprotect", 2, CONSTANT_PROT },
	{ "mmap*", 3, CONSTANT_MAP },
	{ "futex", 1, CONSTANT_FUTEX },
	{ "futex_time64", 1, CONSTANT_FUTEX },
	{ "fcntl*", 1, CONSTANT_FCNTL },
	{ "lseek", 2, CONSTANT_WHENCE },
	{ "_llseek", 4, CONSTANT_WHENCE },
	{ "access", 1, CONSTANT_ACCESS },
	{ "faccessat*", 2, CONSTANT_ACCESS },
	{ "*fstatat*", 3, CONSTANT_AT },
	{ "statx", 2, CONSTANT_AT },
	{ "unlinkat", 2, CONSTANT_AT },
	{ "clock_*", 0, CONSTANT_CLOCK },
	{ "timer*_create", 0, CONSTANT_CLOCK },
	{ "socket", 0, CONSTANT_FAMILY },
	{ "socket", 1, CONSTANT_SOCKET },
	{ "socketpair", 0, CONSTANT_FAMILY },
	{ "socketpair", 1, CONSTANT_SOCKET },
	{ "sendto", 3, CONSTANT_MESSAGE },
	{ "recvfrom", 3, CONSTANT_MESSAGE },
	{ "sendmsg", 2, CONSTANT_MESSAGE },
	{ "recvmsg", 2, CONSTANT_MESSAGE },
	{ "madvise", 2, CONSTANT_ADVICE },
	{ "sched_setscheduler", 1, CONSTANT_POLICY },
	{ "rt_sigprocmask", 0, CONSTANT_SIGMASK },
	{ "rt_sigaction", 0, CONSTANT_SIGNAL },
	{ "kill", 1, CONSTANT_SIGNAL },
	{ "tkill", 1, CONSTANT_SIGNAL },
	{ "tgkill", 2, CONSTANT_SIGNAL },
	{ "clone", 0, CONSTANT_CLONE },
	{ "unshare", 0, CONSTANT_CLONE },
	{ "epoll_ctl", 1, CONSTANT_EPOLL },
	{ "wait4", 2, CONSTANT_WAIT },
};

/* Takes the next name off @list, and moves *@number on to that name's. */
static struct text next_name(struct text *list, uint32_t *number, bool is_flag)
{
	struct text word = text_split(list, ' ');
	const struct text name = text_split(&word, '=');

	if (word.size)
		*number = (uint32_t)strtoul(word.start, NULL, 0);
	else
		*number = is_flag ? *number * 2 : *number + 1;
	return name;
}

static void append(char *to, const char *prefix, struct text name)
{
	const size_t size = strlen(to);

	snprintf(to + size, MAX_VALUE_NAME - size, "%s%s%.*s", size ? "|" : "", prefix,
		 (int)name.size, name.start);
}

/* ARM has four of open()'s flags in other bits. Returns @flags as the other architectures have them. */
static uint32_t from_arm_open_flags(uint32_t flags)
{
	return (flags & ~0x3c000u) | (flags & 0xc000) << 2 | (flags & 0x30000) >> 2;
}

void name_constant(struct value_meaning *meaning, enum constant_set set, int64_t number,
		   enum rs_abi abi)
{
	const struct constants *known = &sets[set];
	uint32_t left = (uint32_t)number, each = 0;
	char rest[16];

	if (set == CONSTANT_OPEN && (abi == RS_ABI_ARM || abi == RS_ABI_ARM64))
		left = from_arm_open_flags(left);
	for (struct text list = text_of(known->values); list.size && !meaning->name[0];) {
		const struct text name = next_name(&list, &each, false);

		if (each == (known->mask ? left & known->mask : left)) {
			append(meaning->name, known->prefix, name);
			left &= ~known->mask;
		}
	}
	for (struct text list = text_of(known->flags); list.size;) {
		const struct text name = next_name(&list, &each, true);

		if ((left & each) == each) {
			append(meaning->name, known->prefix, name);
			left &= ~each;
		}
	}
	snprintf(rest, sizeof(rest), "0x%" PRIx32, left);
	if (left && meaning->name[0])
		append(meaning->name, "", text_of(rest));
}

void describe_syscall_argument(struct value_meaning *meaning, struct text call,
			       const struct annotation *argument, enum rs_abi abi)
{
	static const char *const return_addresses[] = { "sys_mmap*", "sys_mremap", "sys_brk",
							"sys_shmat", NULL };
	const unsigned int index = argument->name.id - STR_ARG0;
	const char *shape;
	char name[64];

	copy_text(name, sizeof(name), call.start, call.size);
	if (argument->name.id == STR_RET) {
		meaning->is_hex = argument->number > 0 && matches_any(name, return_addresses);
		return;
	}
	shape = syscall_shape(name);
	if (index < strlen(shape) && shape[index] == 'd')
		name_constant(meaning, CONSTANT_DIRECTORY, argument->number, abi);
	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		if (uses[i].argument == index && !fnmatch(uses[i].calls, name + strlen("sys_"), 0))
			name_constant(meaning, uses[i].set, argument->number, abi);
	meaning->is_hex = (index < strlen(shape) && strchr("*p", shape[index])) ||
			  (index == 0 && !strcmp(name, "sys_mmap")) ||
			  (index && !strcmp(name, "sys_ioctl")) || argument->number > UINT32_MAX;
}
