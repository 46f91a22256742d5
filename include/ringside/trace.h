/* SPDX-License-Identifier: MIT */
/*
 * An application's own markers, on ringside's timeline. For C99 and C++, with
 * GCC or Clang; there is nothing to link and nothing to set up.
 *
 *	RINGSIDE_SCOPE(name)			a slice, to the end of the block
 *	RINGSIDE_SCOPE_FLOW(name, id)		the same, joined by arrows to the
 *	RINGSIDE_SCOPE_FLOW_LAST(name, id)	others of that id, in any process
 *	ringside_begin(name), ringside_end()	a slice on this thread
 *	ringside_begin_flow(name, id), ringside_begin_flow_last(name, id)
 *	ringside_instant(name)
 *	ringside_counter(name, value)
 *	ringside_async_begin(name, id), ringside_async_end(name, id)
 *						a slice that any thread may end
 *	ringside_is_recording()			to skip building a costly name
 *
 * The first marker opens /dev/ringside-marker. If that fails they all do nothing,
 * until ringside_connect() succeeds. While nothing is being recorded, a marker
 * is two loads and a branch. All are safe in threads and signal handlers, and
 * keep errno. A name is cut at RINGSIDE_MAX_NAME bytes.
 */
#ifndef RINGSIDE_TRACE_H
#define RINGSIDE_TRACE_H

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define RINGSIDE_MAX_NAME 400

/* Names that end in an underscore are internal. Applications must not use them. */

#ifdef __cplusplus
#define RINGSIDE_CAST_(type, value) static_cast<type>(value)
extern "C" {
#else
#define RINGSIDE_CAST_(type, value) ((type)(value))
#endif

/* The device's ioctls: one returns a descriptor for the kernel's flag, and one sends a marker. */
#define RINGSIDE_WATCH_ _IO('r', 0xe1)
#define RINGSIDE_SEND_(size) _IOC(_IOC_WRITE, 'r', 0xe2, size)

/*
 * The connection to the module. It is a weak symbol, so that all of a process's files and
 * libraries share one, whichever version of this header they used. A change of layout
 * therefore needs a new name.
 */
struct ringside_link_v1_ {
	const uint32_t *is_recording; /* the kernel's flag, or one of the two below */
	int fd; /* of the device, or -1 */
	uint32_t untried; /* always 1, so that the first marker goes on to connect */
	uint32_t absent; /* always 0, for when the module cannot be reached */
};

extern struct ringside_link_v1_ ringside_link_v1_;
__attribute__((weak, visibility("default"))) struct ringside_link_v1_ ringside_link_v1_ = {
	&ringside_link_v1_.untried, -1, 1, 0
};

static inline const uint32_t *ringside_flag_(void)
{
	return __atomic_load_n(&ringside_link_v1_.is_recording, __ATOMIC_RELAXED);
}

/* The fast path's test. It is also true before the first attempt to connect. */
static inline int ringside_may_record_(void)
{
	return __builtin_expect(__atomic_load_n(ringside_flag_(), __ATOMIC_RELAXED) != 0, 0) != 0;
}

/*
 * Opens the device in place of the descriptor @stale, unless another thread has done so.
 * Returns the descriptor to use, or -1. @stale is not closed: it may be another file's by
 * now.
 */
static inline int ringside_open_(int stale)
{
#ifdef O_CLOEXEC
	int fd = open("/dev/ringside-marker", O_WRONLY | O_CLOEXEC);
#else
	int fd = open("/dev/ringside-marker", O_WRONLY);
#endif

	/* Keep clear of 0 to 2: a daemon that has closed those expects to get them back. */
	if (fd >= 0 && fd <= STDERR_FILENO) {
		const int low = fd;

		fd = fcntl(low, F_DUPFD, STDERR_FILENO + 1);
		close(low);
	}
	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	if (__atomic_compare_exchange_n(&ringside_link_v1_.fd, &stale, fd, 0, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return fd;
	if (fd >= 0)
		close(fd);
	return stale;
}

/*
 * Sends @text, or if that is NULL asks for the flag's descriptor. On failure it reopens the
 * device and tries once more. Returns the result of ioctl(). Unlike write(), that is
 * harmless if the program has closed our descriptor and reused it for another file.
 */
static inline int ringside_ask_(const char *text, size_t size)
{
	int fd = __atomic_load_n(&ringside_link_v1_.fd, __ATOMIC_ACQUIRE), result = -1, tries;

	for (tries = 0; tries < 2 && result < 0; tries++) {
		if (tries)
			fd = ringside_open_(fd);
		if (fd >= 0)
			result = ioctl(fd, text ? RINGSIDE_SEND_(size) : RINGSIDE_WATCH_, text);
	}
	return result;
}

/*
 * Connects to the module, and returns 1 if it can be reached or else 0. The first marker
 * does this too, so call it only to try again, or before giving up privileges.
 */
static __attribute__((cold, unused)) int ringside_connect(void)
{
	struct ringside_link_v1_ *link = &ringside_link_v1_;
	const uint32_t *old = ringside_flag_();
	const int saved_errno = errno;
	void *page = MAP_FAILED;
	int fd;

	if (old != &link->untried && old != &link->absent)
		return 1;
	fd = ringside_ask_(NULL, 0);
	if (fd >= 0) {
		page = mmap(NULL, sizeof(*old), PROT_READ, MAP_SHARED, fd, 0);
		close(fd);
	}
	if (page == MAP_FAILED)
		__atomic_compare_exchange_n(&link->is_recording, &old, &link->absent, 0,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
	else
		__atomic_store_n(&link->is_recording, RINGSIDE_CAST_(const uint32_t *, page),
				 __ATOMIC_RELEASE);
	errno = saved_errno;
	return page != MAP_FAILED;
}

/* Returns whether markers are being recorded at present. */
static inline int ringside_is_recording(void)
{
	if (ringside_may_record_() && ringside_flag_() == &ringside_link_v1_.untried)
		ringside_connect();
	return ringside_may_record_();
}

/* Appends @number in decimal to the @size bytes of @text, and returns the new size. */
static inline size_t ringside_put_number_(char *text, size_t size, uint64_t number)
{
	uint64_t place = 1;

	while (number / place >= 10)
		place *= 10;
	for (; place; place /= 10)
		text[size++] = RINGSIDE_CAST_(char, '0' + number / place % 10);
	return size;
}

/*
 * Sends the marker "LETTER||NAME|NUMBER". @sign is -1 or 1, or 0 for a marker without a
 * number. Returns whether it was sent.
 */
static __attribute__((noinline, unused)) int ringside_send_(char letter, const char *name, int sign,
							    uint64_t number)
{
	const int saved_errno = errno;
	char text[RINGSIDE_MAX_NAME + 32];
	size_t size = 0;
	int result;

	if (!ringside_is_recording())
		return 0;
	text[size++] = letter;
	text[size++] = '|';
	text[size++] = '|';
	for (name = name && *name ? name : "?"; *name && size < 3 + RINGSIDE_MAX_NAME;)
		text[size++] = *name++;
	if (sign)
		text[size++] = '|';
	if (sign < 0)
		text[size++] = '-';
	if (sign)
		size = ringside_put_number_(text, size, number);

	result = ringside_ask_(text, size);
	/* Give up, or every later marker would try again and might leak a descriptor. */
	if (result)
		__atomic_store_n(&ringside_link_v1_.is_recording, &ringside_link_v1_.absent,
				 __ATOMIC_RELAXED);
	errno = saved_errno;
	return !result;
}

static inline int ringside_mark_(char letter, const char *name, int sign, uint64_t number)
{
	return ringside_may_record_() && ringside_send_(letter, name, sign, number);
}

/* Begins a slice on this thread. Slices nest, and ringside_end() ends the innermost. */
static inline void ringside_begin(const char *name)
{
	ringside_mark_('B', name, 0, 0);
}

/* As ringside_begin(), with an arrow from the previous slice of the flow @id. */
static inline void ringside_begin_flow(const char *name, uint64_t id)
{
	ringside_mark_('P', name, 1, id);
}

/* As ringside_begin_flow(), and ends the flow, so that @id can start another. */
static inline void ringside_begin_flow_last(const char *name, uint64_t id)
{
	ringside_mark_('L', name, 1, id);
}

/* Ends this thread's innermost slice. */
static inline void ringside_end(void)
{
	ringside_mark_('E', NULL, 0, 0);
}

/* Marks a moment on this thread. */
static inline void ringside_instant(const char *name)
{
	ringside_mark_('I', name, 0, 0);
}

/* Sets this process's counter @name to @value. */
static inline void ringside_counter(const char *name, int64_t value)
{
	const uint64_t bits = RINGSIDE_CAST_(uint64_t, value);

	ringside_mark_('C', name, value < 0 ? -1 : 1, value < 0 ? -bits : bits);
}

/* Begins a slice that any thread of this process may end. Such slices may overlap. */
static inline void ringside_async_begin(const char *name, uint64_t id)
{
	ringside_mark_('S', name, 1, id);
}

/* Ends the slice that was begun with the same @name and @id. */
static inline void ringside_async_end(const char *name, uint64_t id)
{
	ringside_mark_('F', name, 1, id);
}

/* Runs as a RINGSIDE_SCOPE's block is left. It ends the slice only if its start was sent. */
static inline void ringside_leave_scope_(const int *has_begun)
{
	if (__builtin_expect(*has_begun, 0))
		ringside_end();
}

#define RINGSIDE_JOIN_(left, right) left##right
#define RINGSIDE_SCOPE_AT_(serial, ...)                                   \
	const int RINGSIDE_JOIN_(ringside_scope_, serial)                 \
		__attribute__((cleanup(ringside_leave_scope_), unused)) = \
			ringside_mark_(__VA_ARGS__)

#define RINGSIDE_SCOPE(name) RINGSIDE_SCOPE_AT_(__COUNTER__, 'B', name, 0, 0)
#define RINGSIDE_SCOPE_FLOW(name, id) RINGSIDE_SCOPE_AT_(__COUNTER__, 'P', name, 1, id)
#define RINGSIDE_SCOPE_FLOW_LAST(name, id) RINGSIDE_SCOPE_AT_(__COUNTER__, 'L', name, 1, id)

#ifdef __cplusplus
}
#endif

#endif
