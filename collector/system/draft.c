// SPDX-License-Identifier: MIT
/*
 * A draft is an O_TMPFILE, which has no name, and so does not outlast SIGKILL or a reset. On file
 * systems without those, such as vfat, jffs2 and NFS, it is the hidden file .FILE.new. That is
 * deleted on any signal that can be caught, or else by the next draft for FILE.
 */
#include "system/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "system/path.h"

#define OWN_DESCRIPTORS "/proc/self/fd"

static char *hidden_name;
static volatile sig_atomic_t is_named; /* the draft lies at hidden_name */

static void unlink_draft(void)
{
	if (is_named)
		unlink(hidden_name);
	is_named = false;
}

static void on_fatal_signal(int number)
{
	unlink_draft();
	raise(number);
}

static void unlink_at_any_end(void)
{
	static const int fatal[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGBUS,  SIGSEGV, SIGUSR1,
				     SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ };
	const struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND };
	struct sigaction old;

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (!sigaction(fatal[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
	atexit(unlink_draft);
}

/* Deletes a draft whose writer has died. A living one holds a lock. Returns false for that. */
static bool free_hidden_name(void)
{
	const int fd = open(hidden_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool is_in_use;

	if (fd < 0)
		return true;
	is_in_use = flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
	if (!is_in_use)
		unlink(hidden_name);
	close(fd);
	return !is_in_use;
}

static int open_unnamed(const char *path, mode_t mode)
{
	char *folder;
	int fd;

	/* It can be given a name only through /proc, which a chroot may lack. */
	if (access(OWN_DESCRIPTORS, X_OK))
		return -1;
	folder = folder_of(path);
	fd = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
	free(folder);
	return fd;
}

int draft_open(const char *path, mode_t mode)
{
	int fd;

	hidden_name = hidden_beside(path, "new");
	if (!free_hidden_name()) {
		errno = EBUSY;
		return -1;
	}
	unlink_at_any_end();
	fd = open_unnamed(path, mode);
	if (fd < 0) {
		fd = open(hidden_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		is_named = fd >= 0;
	}
	if (fd >= 0)
		flock(fd, LOCK_EX | LOCK_NB);
	return fd;
}

int draft_rename(int fd, const char *path)
{
	char own[sizeof(OWN_DESCRIPTORS "/-2147483648")];

	/* A link cannot replace a file, so even an O_TMPFILE goes by way of the hidden name. */
	if (!is_named) {
		snprintf(own, sizeof(own), OWN_DESCRIPTORS "/%d", fd);
		if (linkat(AT_FDCWD, own, AT_FDCWD, hidden_name, AT_SYMLINK_FOLLOW))
			return errno;
		is_named = true;
	}
	if (rename(hidden_name, path))
		return errno;
	is_named = false;
	return 0;
}

void draft_discard(void)
{
	unlink_draft();
	free(hidden_name);
	hidden_name = NULL;
}
