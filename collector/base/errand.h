/* SPDX-License-Identifier: MIT */
/*
 * An errand is a function that may block for ever: on a stalled disk or server, or on a lock of a
 * stuck process. A helper process runs it, and the caller waits only while it makes progress. A
 * thread of our own would not do, because a process cannot end while one of its threads is in an
 * uninterruptible sleep.
 *
 * A forked child of the caller may run errands too.
 */
#ifndef BASE_ERRAND_H
#define BASE_ERRAND_H

#include "base/base.h"

#define MAX_ERRAND_REQUEST 4352

/*
 * Writes its result to the empty file @output, and returns whether it has one. It runs beside other
 * errands, in a copy of our memory as that was at errands_start().
 */
typedef bool errand_fn(const void *request, int output);

enum errand_state {
	ERRAND_FAILED,
	ERRAND_DONE,
	ERRAND_LATE, /* it is still running */
};

struct errand {
	enum errand_state state;
	int output; /* a file in memory, which has the result once the errand is done */
	int pipe; /* the helper closes the other end when it has finished */
};

/* Starts the helper. Returns 0 or an errno. Without a helper, errands run in their caller. */
int errands_start(void);

/* Ends the helper, if there is one. It does not wait for a helper that is stuck. */
void errands_stop(void);

/* Gives errands ten times as long. It is for a process that has no rings to drain meanwhile. */
void errands_wait_longer(void);

/*
 * Runs @function on a copy of @request, and fills in @errand, for errand_close() to release.
 * @subject stands for what the function may block on. The errand fails at once if the same function
 * is still running with the same subject.
 */
void errand_run(struct errand *errand, errand_fn *function, uint64_t subject, const void *request,
		size_t size);

/* Updates the state of a late errand, without waiting. */
void errand_check(struct errand *errand);

/* Frees the result. A late errand runs on, and nobody hears of it again. */
void errand_close(struct errand *errand);

#endif
