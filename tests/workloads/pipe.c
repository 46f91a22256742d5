// SPDX-License-Identifier: MIT
/* What a command's output can be connected to. */
#include <pty.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "workload.h"

static void copy(int from, long long pause_per_kib)
{
	char buffer[16 << 10];

	for (ssize_t size; (size = read(from, buffer, sizeof(buffer))) > 0;) {
		MUST(write(STDOUT_FILENO, buffer, (size_t)size));
		sleep_for(pause_per_kib * size / 1024);
	}
}

/* Copies its input at no more than this many KiB a second. */
static void slow(char **arguments)
{
	copy(STDIN_FILENO, 1000 * MS / number(arguments[0]));
}

/* Runs a command on a terminal, and logs what that shows. */
static void terminal(char **command)
{
	int screen, status;

	if (!MUST(forkpty(&screen, NULL, NULL, NULL)))
		MUST(execvp(command[0], command));
	copy(screen, 0);
	MUST(wait(&status));
	exit(WEXITSTATUS(status));
}

/* Gives the command a NOTIFY_SOCKET, as systemd does, and logs the first message on it. */
static void notified(char **command)
{
	const struct sockaddr_un address = { AF_UNIX, "socket" };
	const int fd = (int)MUST(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
	char message[64] = "";

	MUST(bind(fd, (const struct sockaddr *)&address, sizeof(address)));
	setenv("NOTIFY_SOCKET", realpath(address.sun_path, NULL), true);
	if (!MUST(fork()))
		MUST(execvp(command[0], command));
	MUST(read(fd, message, sizeof(message) - 1));
	puts(message);
	await_child();
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "slow", 1, slow },
		{ "terminal", COMMAND, terminal },
		{ "notified", COMMAND, notified },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
