// SPDX-License-Identifier: MIT
/* Outputs that take nothing until a file named "release" exists. */
#include <pty.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <termios.h>

#include "workload.h"

/*
 * Becomes the command, with @far as its descriptor @fd. Once released, a child copies from @near
 * to what @fd was before, and at the end makes a file named "drained".
 */
static void run_behind(char **command, int fd, int near, int far)
{
	char buffer[16 << 10];

	if (MUST(fork())) {
		MUST(dup2(far, fd));
		close(near);
		close(far);
		MUST(execvp(command[0], command));
	}
	while (access("release", F_OK))
		sleep_for(20 * MS);
	if (isatty(far))
		MUST(tcflow(far, TCOON));
	close(far);
	for (ssize_t size; (size = read(near, buffer, sizeof(buffer))) > 0;)
		MUST(write(fd, buffer, (size_t)size));
	MUST(creat("drained", 0600));
}

static void on_pipe(char **command)
{
	int ends[2];

	MUST(pipe(ends));
	run_behind(command, STDOUT_FILENO, ends[0], ends[1]);
}

static void on_socket(char **command)
{
	int ends[2];

	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	run_behind(command, STDOUT_FILENO, ends[0], ends[1]);
}

/* Standard error is a terminal that is stopped, as by Ctrl-S. */
static void on_terminal(char **command)
{
	int screen, terminal;

	MUST(openpty(&screen, &terminal, NULL, NULL, NULL));
	MUST(tcflow(terminal, TCOOFF));
	run_behind(command, STDERR_FILENO, screen, terminal);
}

/* Waits until the thread with this id sleeps in write(). */
static void await_write(char **arguments)
{
	char path[64], line[16] = "";

	snprintf(path, sizeof(path), "/proc/%s/syscall", arguments[0]);
	while (number(line) != SYS_write) {
		const int fd = (int)MUST(open(path, O_RDONLY));

		MUST(read(fd, line, sizeof(line) - 1));
		close(fd);
		sleep_for(10 * MS);
	}
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "pipe", COMMAND, on_pipe },
		{ "socket", COMMAND, on_socket },
		{ "terminal", COMMAND, on_terminal },
		{ "await-write", 1, await_write },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
