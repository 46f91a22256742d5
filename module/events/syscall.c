// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "syscall": system calls, with the paths of the files that they act on.
 *
 * As a capture starts, the table of uapi/syscalls.h is turned into one that is indexed by
 * call number, so that a probe finds all that it needs with one lookup.
 */
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/mman.h>
#include <linux/sched/signal.h>
#include <linux/seccomp.h>

#include "../compat/abi.h"
#include "../filter.h"
#include "../paths.h"
#include "../probes.h"
#include "../task_hints.h"
#include "../uapi/syscall_table.h"
#include "socket.h"
#include "syscall.h"

/*
 * The slots of calls[]: one for each number, then ARM's private calls, then one for all the
 * rest.
 */
#define NUMBERS 640
#define PRIVATE_NUMBERS 8
#define SLOTS (NUMBERS + PRIVATE_NUMBERS + 1)

#define NONE (-1)

/*
 * The bits of a task hint. The lowest RS_OPERANDS are those of rs_syscall.unread. This one
 * says that the entry was seen. The exit is then recorded without looking the call up, as its
 * number may be gone from the registers.
 */
#define HINT_MUST_EXIT BIT(RS_OPERANDS)
#define HINT_UNREAD (HINT_MUST_EXIT - 1)
/* The call is on a socket that was not connected, so its exit should look again. */
#define HINT_SOCKET (HINT_MUST_EXIT << 1)

/* A file that a call acts on. Each member is the index of an argument, or NONE. */
struct operand {
	s8 descriptor;
	s8 name;
};

/* What the probes need to know about one system call. */
struct call {
	struct rs_syscall fields; /* .call is its row in rs_syscall_table(), or RS_CALL_UNKNOWN */
	u8 is_chosen : 1;
	u8 is_plain : 1; /* it has no operand, and keeps the registers */
	u8 is_fast : 1; /* it is chosen and plain, and has a row */
	u8 is_on_descriptor : 1; /* it is chosen, and see is_on_descriptor() */
	u8 replaces_regs : 1; /* as execve and sigreturn do */
	u8 is_mmap : 1; /* its descriptor means nothing with MAP_ANONYMOUS */
	u8 is_accept : 1; /* its result is the socket that matters */
	struct operand operands[RS_OPERANDS];
} __aligned(16); /* so that an index is scaled by a shift */

static const enum rs_abi modes[] = RS_MODES;

struct rs_syscalls {
	struct call calls[ARRAY_SIZE(modes)][SLOTS];
	struct rs_task_hints hints;
	bool all_are_chosen;
};

/* Returns the index in calls[] of the call @number. */
static __always_inline unsigned int slot_of(unsigned int number)
{
	if (IS_ENABLED(CONFIG_X86_64))
		number &= ~RS_X32_BIT;
	if (number < NUMBERS)
		return number;
	return NUMBERS + min_t(unsigned int, number - RS_ARM_PRIVATE_CALLS, PRIVATE_NUMBERS);
}

/* Fills in @call from a @shape, whose letters uapi/syscalls.h explains. */
static void read_shape(struct call *call, const char *shape, bool is_32bit)
{
	struct operand *operand = call->operands;
	s8 at;

	memset(call->operands, NONE, sizeof(call->operands));
	call->fields.arg_count = strcspn(shape, "!");
	call->replaces_regs = !!strchr(shape, '!');
	for (at = 0; at < call->fields.arg_count && operand < call->operands + RS_OPERANDS; at++) {
		/*
		 * A 64-bit value takes two registers, and some ABIs skip one to align the pair. So
		 * record every register, and look for no more operands.
		 */
		if (shape[at] == 'l' && is_32bit) {
			call->fields.arg_count = RS_MAX_ARGS;
			break;
		}
		if (shape[at] == 'm')
			call->is_mmap = true;
		if (strchr("fmd", shape[at]))
			operand->descriptor = at;
		if (shape[at] == 'p')
			operand->name = at;
		if (strchr("fmp", shape[at]))
			operand++;
	}
	call->is_plain = operand == call->operands && !call->replaces_regs;
}

/* Returns whether, as with read(), the only operand is a descriptor in the first argument. */
static bool is_on_descriptor(const struct call *call)
{
	const struct operand *first = &call->operands[0], *second = &call->operands[1];

	return first->descriptor == 0 && first->name == NONE && second->descriptor == NONE &&
	       second->name == NONE && !call->is_mmap && !call->replaces_regs;
}

/* Fills in the column of calls[] for @mode, an index into RS_MODES. */
static void fill_table(struct rs_syscalls *table, unsigned int mode, const struct rs_calls *chosen)
{
	struct call other = { .fields.call = RS_CALL_UNKNOWN,
			      .is_chosen = chosen->is_chosen[RS_OTHER_CALLS] };
	unsigned int count, i;
	const struct rs_syscall_row *rows = rs_syscall_table(&count);

	read_shape(&other, "------", false);
	for (i = 0; i < SLOTS; i++)
		table->calls[mode][i] = other;

	for (i = 0; i < count && modes[mode] < RS_ABIS; i++) {
		const s32 number = rs_syscall_number(&rows[i], modes[mode]);
		struct call *call = &table->calls[mode][slot_of(number)];

		if (number < 0)
			continue;
		*call = (struct call){ .fields.call = i, .is_chosen = chosen->is_chosen[i] };
		call->is_accept = str_has_prefix(rs_syscall_name(&rows[i]), "accept") != 0;
		read_shape(call, rows[i].shape, rs_mode_is_32bit(mode));
		call->is_fast = call->is_chosen && call->is_plain;
		call->is_on_descriptor = call->is_chosen && is_on_descriptor(call);
	}
}

static int prepare(struct rs_capture *capture)
{
	const struct rs_calls *chosen = &capture->selection.calls;
	struct rs_syscalls *table;

	if (!rs_capture_has(capture, RS_SYSCALL_ENTRY) && !rs_capture_has(capture, RS_SYSCALL_EXIT))
		return 0;
	table = rs_pool_alloc(&capture->pool, sizeof(*table));
	if (!table)
		return -ENOMEM;
	table->all_are_chosen = !memchr(chosen, false, sizeof(*chosen));
	for (unsigned int mode = 0; mode < ARRAY_SIZE(modes); mode++)
		fill_table(table, mode, chosen);
	capture->syscalls = table;
	return 0;
}

/* Returns the entry for the current task's call @number. Never NULL. */
static const struct call *call_of(struct rs_capture *capture, unsigned int number)
{
	return &capture->syscalls->calls[rs_mode_of_call(number)][slot_of(number)];
}

/* Copies all six arguments, which without a loop is faster than copying only those in use. */
static __always_inline void get_arguments(rs_u64 to[RS_MAX_ARGS], struct pt_regs *regs,
					  bool is_32bit)
{
	const unsigned long mask = is_32bit ? U32_MAX : ULONG_MAX;
	unsigned long registers[RS_MAX_ARGS];

	if (!is_32bit && IS_ENABLED(CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS)) {
		syscall_get_arguments(current, regs, (unsigned long *)to);
		return;
	}
	syscall_get_arguments(current, regs, registers);
	to[0] = registers[0] & mask;
	to[1] = registers[1] & mask;
	to[2] = registers[2] & mask;
	to[3] = registers[3] & mask;
	to[4] = registers[4] & mask;
	to[5] = registers[5] & mask;
}

static __always_inline unsigned long first_argument(struct pt_regs *regs)
{
	unsigned long registers[RS_MAX_ARGS];

	syscall_get_arguments(current, regs, registers);
	return registers[0];
}

/* Returns the user address of the name of @operand, or NULL if it has only a descriptor. */
static const char __user *name_in(const u64 *args, const struct operand *operand)
{
	return operand->name == NONE ? NULL : u64_to_user_ptr(args[operand->name]);
}

/*
 * Writes the two strings of @operand at @to, and returns their end. Sets *@is_unread if its
 * name could not be read.
 */
static __always_inline char *name_operand(char *to, const u64 *args, const struct operand *operand,
					  bool *is_unread)
{
	const int fd = operand->descriptor == NONE ? AT_FDCWD : (int)args[operand->descriptor];
	const char __user *user_name = name_in(args, operand);
	/* The name goes second but is needed first, so it waits beyond the longest path. */
	char *const name = to + RS_MAX_PATH;
	u32 size = 0;

	if (user_name)
		size = rs_copy_user_path(name, user_name);
	*is_unread = user_name && !size;
	if (!size)
		name[size++] = '\0';
	/*
	 * An absolute name needs no directory. An empty one means the descriptor itself, but is not
	 * taken for the working directory.
	 */
	if (name[0] == '/' || (!name[0] && !*is_unread && fd == AT_FDCWD))
		*to++ = '\0';
	else
		to += rs_name_descriptor(to, fd);
	if (size == 1)
		*to = '\0';
	else
		memmove(to, name, size);
	return to + size;
}

/* Writes the text of an entry at @args, and returns its size. It sets fields->unread. */
static __always_inline u32 describe_call(u64 *args, struct rs_syscall *fields,
					 const struct call *call, struct pt_regs *regs)
{
	char *end = (char *)(args + call->fields.arg_count);
	unsigned int i;

	get_arguments(args, regs, rs_call_is_32bit());
	for (i = 0; i < RS_OPERANDS; i++) {
		const struct operand *operand = &call->operands[i];
		bool is_unread;

		if ((operand->descriptor == NONE && operand->name == NONE) ||
		    (call->is_mmap && args[3] & MAP_ANONYMOUS))
			break;
		end = name_operand(end, args, operand, &is_unread);
		fields->unread |= is_unread << i;
	}
	return end - (char *)args;
}

/* Returns false unless @fd is a socket of IPv4 or IPv6. */
static bool describe_descriptor(struct rs_socket *to, int fd)
{
	struct file *file = fget(fd);
	const struct socket *socket;
	bool is_inet;

	if (!file)
		return false;
	socket = SOCKET_I(file_inode(file));
	is_inet = file_inode(file)->i_sb->s_magic == SOCKFS_MAGIC && socket->sk &&
		  rs_describe_socket(to, socket->sk);
	fput(file);
	return is_inet;
}

/* Returns whether @path may be that of a socket. That of a file begins with a slash. */
static __always_inline bool is_socket(const char *path)
{
	return *path == 's';
}

/* Records the socket @fd if it is connected. Returns the hint for the call's exit. */
static noinline u32 record_socket(struct rs_capture *capture, int fd)
{
	struct rs_socket fields;

	if (!describe_descriptor(&fields, fd))
		return 0;
	if (!fields.remote_port)
		return HINT_SOCKET;
	rs_record(capture, RS_SYSCALL_SOCKET, &fields);
	return 0;
}

/* The slow path of probe_entry(), for a call that is not plain. */
static noinline void record_with_names(struct rs_capture *capture, struct pt_regs *regs,
				       const struct call *call)
{
	struct rs_syscall fields = call->fields;
	u64 *const text = rs_get_scratch();
	const u32 size = describe_call(text, &fields, call, regs);
	u32 hint = fields.unread;

	/* The first path follows the arguments. */
	if (unlikely(is_socket((char *)&text[call->fields.arg_count])) &&
	    call->operands[0].descriptor >= 0)
		hint |= record_socket(capture, text[call->operands[0].descriptor]);
	rs_record_text_inline(capture, RS_SYSCALL_ENTRY, &fields, text, size);
	rs_put_scratch();

	if (hint || call->replaces_regs)
		rs_set_task_hint(&capture->syscalls->hints, hint | HINT_MUST_EXIT);
}

static __always_inline bool has_seccomp(void)
{
	return seccomp_mode(&current->seccomp) != SECCOMP_MODE_DISABLED;
}

/* A plain call reserves room for all six arguments, and gives back what it does not use. */
#define PLAIN_ROOM RS_TEXT_ROOM(RS_MAX_ARGS * sizeof(u64))

static __always_inline void commit_plain(struct rs_slot *slot, const struct rs_syscall *fields,
					 struct pt_regs *regs, bool is_32bit)
{
	u32 *text = slot->fields + sizeof(*fields);
	const u32 size = fields->arg_count * sizeof(u64);

	*(struct rs_syscall *)slot->fields = *fields;
	text[0] = size;
	if (size)
		get_arguments((rs_u64 *)&text[1], regs, is_32bit);
	slot->size -= RS_MAX_ARGS * sizeof(u64) - size;
	rs_commit(slot);
}

/*
 * Does what record_with_names() would, for a native call that is on a descriptor. Those are the
 * commonest, and their text can be put together in the ring itself.
 */
static noinline void record_with_descriptor(struct rs_capture *capture, struct pt_regs *regs,
					    const struct call *call)
{
	char *const room = rs_get_scratch();
	const int fd = first_argument(regs);
	const char *const path = rs_name_descriptor_at_end(room, fd);
	const u32 path_size = room + RS_MAX_PATH - path;
	struct rs_slot slot;

	if (unlikely(is_socket(path)) && record_socket(capture, fd))
		rs_set_task_hint(&capture->syscalls->hints, HINT_SOCKET | HINT_MUST_EXIT);

	if (__rs_reserve(capture, &slot, RS_SYSCALL_ENTRY, PLAIN_ROOM + RS_TEXT_ROOM(path_size),
			 RS_IRQS_ENABLED)) {
		u32 *const text = slot.fields + sizeof(call->fields);
		const u32 args_size = call->fields.arg_count * sizeof(u64);
		/* An empty name follows the path. Its NUL is in the last word, with the padding. */
		const u32 size = args_size + path_size + 1;

		*(struct rs_syscall *)slot.fields = call->fields;
		text[0] = size;
		get_arguments((rs_u64 *)&text[1], regs, rs_mode_is_32bit(0));
		text[RS_TEXT_ROOM(size) / sizeof(u32) - 1] = 0;
		memcpy((char *)&text[1] + args_size, path, path_size);
		slot.size = sizeof(u32) + sizeof(call->fields) + RS_TEXT_ROOM(size);
		slot.task = current;
		rs_commit(&slot);
	}
	rs_put_scratch();
}

static noinline void record_entry_in_full(struct rs_capture *capture, struct pt_regs *regs,
					  long number)
{
	const struct call *call = call_of(capture, number);
	struct rs_syscall fields = call->fields;
	struct rs_slot slot;

	if (!call->is_chosen || !rs_filter_has(capture, current))
		return;
	if (has_seccomp())
		rs_set_task_hint(&capture->syscalls->hints, HINT_MUST_EXIT);
	if (!call->is_plain) {
		record_with_names(capture, regs, call);
		return;
	}
	if (fields.call == RS_CALL_UNKNOWN)
		fields.call |= number;
	if (__rs_reserve(capture, &slot, RS_SYSCALL_ENTRY, PLAIN_ROOM, RS_IRQS_ENABLED))
		commit_plain(&slot, &fields, regs, rs_call_is_32bit());
}

/* Returns whether the task makes a native call, and needs no test of seccomp or a pid filter. */
static __always_inline bool is_usual_task(struct rs_capture *capture)
{
	return likely(!rs_mode_of_call(0)) && likely(!has_seccomp()) &&
	       likely(!rs_filter_is_on(capture)) && likely(current->tgid != capture->collector);
}

static void probe_entry(void *data, struct pt_regs *regs, long number)
{
	struct rs_capture *capture = data;
	const struct call *call;
	struct rs_slot slot;

	if (unlikely((unsigned int)number >= NUMBERS) || !is_usual_task(capture)) {
		record_entry_in_full(capture, regs, number);
		return;
	}
	call = &capture->syscalls->calls[0][(unsigned int)number];
	/* Otherwise the compiler works the address out twice, and saves registers to do so. */
	OPTIMIZER_HIDE_VAR(call);
	if (!call->is_fast) {
		if (call->is_on_descriptor)
			record_with_descriptor(capture, regs, call);
		else if (call->is_chosen && !call->is_plain)
			record_with_names(capture, regs, call);
		else if (call->is_chosen)
			record_entry_in_full(capture, regs, number);
	} else if (rs_try_reserve(capture, &slot, RS_SYSCALL_ENTRY, PLAIN_ROOM, RS_IRQS_ENABLED)) {
		commit_plain(&slot, &call->fields, regs, rs_mode_is_32bit(0));
	} else {
		/* Working the number out again spares a register. */
		capture = rs_slot_capture(&slot);
		record_entry_in_full(capture, regs, call - capture->syscalls->calls[0]);
	}
}

/*
 * At a call's exit, records the names that were @unread at its entry. Their pages were not
 * resident then, but the call has faulted them in since.
 */
static noinline void record_late_names(struct rs_capture *capture, const struct call *call,
				       struct pt_regs *regs, u32 unread)
{
	char *const text = rs_get_scratch(), *end = text;
	u64 args[RS_MAX_ARGS];
	unsigned int i;

	get_arguments(args, regs, rs_call_is_32bit());
	for (i = 0; i < RS_OPERANDS; i++) {
		const char __user *name = NULL;
		u32 size = 0;

		if (unread & BIT(i))
			name = name_in(args, &call->operands[i]);
		if (name)
			size = rs_copy_user_path(end, name);
		if (!size)
			*end++ = '\0';
		end += size;
	}
	rs_record_text(capture, RS_SYSCALL_NAMES, RS_NO_FIELDS, text, end - text);
	rs_put_scratch();
}

/* At the exit of a call such as connect() or accept(), records the socket as it has become. */
static noinline void record_late_socket(struct rs_capture *capture, const struct call *call,
					struct pt_regs *regs, long result)
{
	struct rs_socket fields;
	u64 args[RS_MAX_ARGS];
	int fd = result;

	/* A debugger can change the number of a call in progress. */
	if (call->operands[0].descriptor == NONE)
		return;
	get_arguments(args, regs, rs_call_is_32bit());
	if (!call->is_accept || fd < 0)
		fd = args[call->operands[0].descriptor];
	if (describe_descriptor(&fields, fd) && fields.local_port)
		rs_record(capture, RS_SYSCALL_SOCKET, &fields);
}

void rs_syscall_name_program(struct rs_capture *capture, pid_t old_tid, const char *path)
{
	u32 hint;

	if (!capture->syscalls)
		return;
	hint = rs_take_task_hint(&capture->syscalls->hints, old_tid);
	if (hint & HINT_UNREAD)
		rs_record_text(capture, RS_SYSCALL_NAMES, RS_NO_FIELDS, path,
			       strnlen(path, RS_MAX_PATH - 1));
	if (hint)
		rs_set_task_hint(&capture->syscalls->hints, HINT_MUST_EXIT);
}

static const struct call *call_in(struct rs_capture *capture, struct pt_regs *regs)
{
	return call_of(capture, rs_number_at_exit(regs));
}

/* A call that seccomp refuses reaches only the tracepoint of its exit. */
static noinline void record_skipped_call(struct rs_capture *capture, struct pt_regs *regs)
{
	const struct call *call = call_in(capture, regs);
	struct rs_skipped_call fields = {
		.entry = call->fields,
		.is_trapped = sigismember(&current->pending.signal, SIGSYS),
	};
	u64 *const text = rs_get_scratch();
	const u32 size = describe_call(text, &fields.entry, call, regs);

	if (fields.entry.call == RS_CALL_UNKNOWN)
		fields.entry.call |= rs_number_at_exit(regs);
	rs_record_text(capture, RS_CALL_SKIPPED, &fields, text, size);
	rs_put_scratch();
}

/* Extends the sign of a 32-bit call's error, but not that of an address above 2 GiB. */
static __always_inline s64 widen_result(u32 result)
{
	if (result >= (u32)-MAX_ERRNO)
		return (s32)result;
	return result;
}

static __always_inline void commit_exit(struct rs_slot *slot, long result, bool is_32bit)
{
	struct rs_syscall_exit *fields = slot->fields;

	fields->result = is_32bit ? widen_result(result) : result;
	rs_commit(slot);
}

static noinline void record_exit_in_full(struct rs_capture *capture, struct pt_regs *regs,
					 long result)
{
	const u32 hint = rs_take_task_hint(&capture->syscalls->hints, current->pid);
	struct rs_slot slot;

	if (hint) {
		if (hint & HINT_UNREAD)
			record_late_names(capture, call_in(capture, regs), regs, hint);
		if (hint & HINT_SOCKET)
			record_late_socket(capture, call_in(capture, regs), regs, result);
	} else if (!rs_filter_has(capture, current) || !call_in(capture, regs)->is_chosen) {
		return;
	} else if (has_seccomp()) {
		record_skipped_call(capture, regs);
	}
	if (__rs_reserve(capture, &slot, RS_SYSCALL_EXIT, 0, RS_IRQS_ENABLED))
		commit_exit(&slot, result, rs_call_is_32bit());
}

static void probe_exit(void *data, struct pt_regs *regs, long result)
{
	struct rs_capture *capture = data;
	const struct rs_syscalls *syscalls = capture->syscalls;
	struct rs_slot slot;

	if (likely(!rs_has_task_hint(&syscalls->hints, current->pid)) &&
	    likely(syscalls->all_are_chosen) && is_usual_task(capture) &&
	    rs_try_reserve(capture, &slot, RS_SYSCALL_EXIT, 0, RS_IRQS_ENABLED))
		commit_exit(&slot, result, rs_mode_is_32bit(0));
	else
		record_exit_in_full(capture, regs, result);
}

static struct rs_probe probes[] = {
	RS_PROBE(RS_SYSCALL_ENTRY, sys_enter, probe_entry),
	RS_PROBE(RS_SYSCALL_EXIT, sys_exit, probe_exit),
};

const struct rs_group rs_syscall_group = {
	.probes = probes,
	.count = ARRAY_SIZE(probes),
	.prepare = prepare,
};
