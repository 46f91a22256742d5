// SPDX-License-Identifier: MIT
/* System calls whose results are not what they seem. */
#include "workload.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/syscall.h>

static int pipe_ends[2];

static void ignore(int number)
{
}

/* Has chdir() fail with EPERM, and fchdir() raise SIGSYS. */
static void add_filter(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_chdir, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fchdir, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { sizeof(rules) / sizeof(rules[0]), rules };

	signal(SIGSYS, ignore);
	MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

/* Reads a byte, and then makes COUNT calls that are refused, one that is trapped, and a child. */
static void filtered(char **arguments)
{
	char path[] = "/tmp", byte;

	add_filter();
	MUST(read(STDIN_FILENO, &byte, 1));
	for (long i = 0; i < number(arguments[0]); i++)
		if (!chdir(path) || errno != EPERM)
			errx(1, "chdir was not refused");
	syscall(SYS_fchdir, 7);
	if (!MUST(fork()))
		_exit(0);
	wait(NULL);
}

static void feed_pipe(int number)
{
	MUST(write(pipe_ends[1], "x", 1));
}

/* A signal interrupts a read(), which is restarted; and then a wait, which fails with EINTR. */
static void interrupted(char **arguments)
{
	const pid_t parent = getpid();
	sigset_t blocked, none;
	char *await, byte;

	MUST(pipe(pipe_ends));
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = feed_pipe, .sa_flags = SA_RESTART },
		  NULL);
	MUST(asprintf(&await, "await in-state S %d; kill -USR1 %d", parent, parent));
	if (!MUST(fork()))
		_exit(execlp("sh", "sh", "-c", await, NULL));
	MUST(read(pipe_ends[0], &byte, 1));
	free(await);

	sigemptyset(&none);
	sigfillset(&blocked);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	MUST(raise(SIGUSR1));
	sigsuspend(&none);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "filtered", 1, filtered },
		{ "interrupted", 0, interrupted },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
