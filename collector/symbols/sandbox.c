// SPDX-License-Identifier: MIT
/*
 * The process becomes nobody, and seccomp fails every system call that the dynamic loader does not
 * need. This guards against what a constructor ordinarily does, such as opening a device or
 * starting a daemon, and not against a library that was made to escape.
 */
#include "symbols/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/base.h"

#define NOBODY 65534

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define LOAD_ARGUMENT(n) \
	LOAD(offsetof(struct seccomp_data, args[n]) + 4 * (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
#define PERMIT BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define DENY BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)

#define ALLOW(call) SKIP_UNLESS(__NR_##call, 1), PERMIT
/* Allows the call if its argument @n, masked with @mask, is @value. */
#define ALLOW_IF(call, n, mask, value)                                                            \
	SKIP_UNLESS(__NR_##call, 5), LOAD_ARGUMENT(n), BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask), \
		SKIP_UNLESS(value, 1), PERMIT, DENY

#define WRITING_FLAGS (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)

static bool forbid_system_calls(int answer_fd)
{
	struct sock_filter rules[] = {
		LOAD(offsetof(struct seccomp_data, nr)),
		ALLOW_IF(openat, 2, WRITING_FLAGS, 0),
		ALLOW_IF(write, 0, ~0u, (uint32_t)answer_fd),
		ALLOW(read),
		ALLOW(pread64),
		ALLOW(close),
		ALLOW(getcwd),
		ALLOW(brk),
		ALLOW(mprotect),
		ALLOW(munmap),
		ALLOW(exit_group),
#ifdef __NR_open
		ALLOW_IF(open, 1, WRITING_FLAGS, 0),
#endif
#ifdef __NR_mmap2
		ALLOW(mmap2),
#else
		ALLOW(mmap),
#endif
#ifdef __NR_fstat
		ALLOW(fstat),
#endif
#ifdef __NR_fstat64
		ALLOW(fstat64),
		ALLOW(fstatat64),
#endif
#ifdef __NR_newfstatat
		ALLOW(newfstatat),
#endif
#ifdef __NR_stat
		ALLOW(stat),
#endif
#ifdef __NR_statx
		ALLOW(statx),
#endif
		DENY,
	};
	const struct sock_fprog program = { ARRAY_SIZE(rules), rules };

	return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	       !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

bool sandbox_enter(int answer_fd)
{
	/* The input is the recorded command's. */
	close(STDIN_FILENO);
	if (!geteuid() && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY)))
		return false;
	/* A crash must leave no core file. */
	return !prctl(PR_SET_DUMPABLE, 0) && forbid_system_calls(answer_fd);
}
