// SPDX-License-Identifier: GPL-2.0-only
/*
 * System calls, with the names of the files that they act on.
 */
#include <linux/mman.h>

#include "../compat/abi.h"
#include "../filter.h"
#include "../task_hints.h"
#include "../paths.h"
#include "../probes.h"
#include "syscall.h"

/* Each mode's table: the calls by number, then ARM's private ones, then one for the rest. */
#define NUMBERS 640
#define PRIVATE_NUMBERS 8
#define SLOTS (NUMBERS + PRIVATE_NUMBERS + 1)

#define NONE (-1)
#define HINT_MUST_EXIT BIT(RS_OPERANDS) /* below it are rs_syscall's unread bits */

struct operand {
	s8 descriptor; /* which argument it is, or NONE */
	s8 name;
};

struct call {
	u16 row;
	u8 arg_count;
	u8 is_chosen : 1, is_plain : 1, jumps : 1, maps : 1;
	struct operand operands[RS_OPERANDS];
};

static const enum rs_abi modes[] = RS_MODES;
static struct call calls[SLOTS][ARRAY_SIZE(modes)];
static bool all_are_chosen __read_mostly;
static struct rs_task_hints hints;

static __always_inline unsigned int slot_of(unsigned int number)
{
	if (IS_ENABLED(CONFIG_X86_64))
		number &= ~RS_X32_BIT;
	if (number < NUMBERS)
		return number;
	return NUMBERS + min_t(unsigned int, number - RS_ARM_PRIVATE_CALLS, PRIVATE_NUMBERS);
}

static void read_shape(struct call *call, const char *shape, bool is_narrow)
{
	struct operand *operand = call->operands;
	s8 at;

	memset(call->operands, NONE, sizeof(call->operands));
	call->arg_count = strcspn(shape, "!");
	call->jumps = !!strchr(shape, '!');
	for (at = 0; at < call->arg_count && operand < call->operands + RS_OPERANDS; at++) {
		/* Where the later arguments lie then differs from one ABI to the next. */
		if (shape[at] == 'l' && is_narrow) {
			call->arg_count = RS_MAX_ARGS;
			break;
		}
		call->maps |= shape[at] == 'm';
		if (strchr("fmd", shape[at]))
			operand->descriptor = at;
		if (shape[at] == 'p')
			operand->name = at;
		if (strchr("fmp", shape[at]))
			operand++;
	}
	call->is_plain = operand == call->operands && !call->jumps;
}

const struct rs_syscall_row *rs_syscall_table(unsigned int *count)
{
	static const struct rs_syscall_row rows[] = {
#include "../uapi/syscall_table.h"
	};

	*count = ARRAY_SIZE(rows);
	return rows;
}

static void fill_table(unsigned int mode, const struct rs_calls *chosen)
{
	struct call other = { .row = RS_CALL_UNKNOWN,
			      .is_chosen = chosen->is_chosen[RS_OTHER_CALLS] };
	unsigned int count, i;
	const struct rs_syscall_row *rows = rs_syscall_table(&count);

	read_shape(&other, "------", false);
	for (i = 0; i < SLOTS; i++)
		calls[i][mode] = other;

	for (i = 0; i < count && modes[mode] < RS_ABIS; i++) {
		const s32 number = rows[i].numbers[modes[mode]];
		struct call *call = &calls[slot_of(number)][mode];

		if (number < 0)
			continue;
		*call = (struct call){ .row = i, .is_chosen = chosen->is_chosen[i] };
		read_shape(call, rows[i].shape, rs_mode_is_narrow(mode));
	}
}

static int prepare(const struct rs_choice *choice)
{
	unsigned int mode;

	memset(&hints, 0, sizeof(hints));
	all_are_chosen = !memchr(&choice->calls, false, sizeof(choice->calls));
	for (mode = 0; mode < ARRAY_SIZE(modes) && rs_probes_enabled(RS_SYSCALL_ENTRY); mode++)
		fill_table(mode, &choice->calls);
	return 0;
}

static __always_inline const struct call *call_of(unsigned int number)
{
	if (likely(number < NUMBERS))
		return &calls[number][rs_mode_of_call(0)];
	return &calls[slot_of(number)][rs_mode_of_call(number)];
}

/* All six, with no loop, cost less than counting out the few that matter. */
static __always_inline void get_arguments(rs_u64 to[RS_MAX_ARGS], struct pt_regs *regs)
{
	const unsigned long mask = rs_call_is_narrow() ? U32_MAX : ULONG_MAX;
	unsigned long registers[RS_MAX_ARGS];

	syscall_get_arguments(current, regs, registers);
	to[0] = registers[0] & mask;
	to[1] = registers[1] & mask;
	to[2] = registers[2] & mask;
	to[3] = registers[3] & mask;
	to[4] = registers[4] & mask;
	to[5] = registers[5] & mask;
}

static const char __user *name_in(const u64 *args, const struct operand *operand)
{
	return operand->name == NONE ? NULL : u64_to_user_ptr(args[operand->name]);
}

/* Writes the operand's two strings, and returns their end. */
static char *name_operand(char *to, const u64 *args, const struct operand *operand, bool *is_unread)
{
	const int fd = operand->descriptor == NONE ? AT_FDCWD : (int)args[operand->descriptor];
	const char __user *user_name = name_in(args, operand);
	char *const name = to + RS_MAX_PATH;
	u32 size = user_name ? rs_copy_user_path(name, user_name) : 0;

	*is_unread = user_name && !size;
	if (!size)
		name[size++] = '\0';
	/* With no name, a call means the descriptor itself; but never the working folder. */
	if (name[0] == '/' || (!name[0] && !*is_unread && fd == AT_FDCWD))
		*to++ = '\0';
	else
		to += rs_name_descriptor(to, fd);
	memmove(to, name, size);
	return to + size;
}

static noinline void record_with_names(const struct call *call, struct pt_regs *regs)
{
	struct rs_syscall fields = { .call = call->row, .arg_count = call->arg_count };
	u64 *const args = rs_get_scratch();
	char *end = (char *)(args + call->arg_count);
	unsigned int i;

	get_arguments(args, regs);
	for (i = 0; i < RS_OPERANDS; i++) {
		const struct operand *operand = &call->operands[i];
		bool is_unread;

		if ((operand->descriptor == NONE && operand->name == NONE) ||
		    (call->maps && args[3] & MAP_ANONYMOUS))
			break;
		end = name_operand(end, args, operand, &is_unread);
		fields.unread |= is_unread << i;
	}
	rs_record_text(RS_SYSCALL_ENTRY, &fields, args, end - (char *)args);
	rs_put_scratch();

	if (fields.unread || call->jumps)
		rs_set_task_hint(&hints, fields.unread | HINT_MUST_EXIT);
}

static void probe_entry(void *data, struct pt_regs *regs, long number)
{
	const struct call *call = call_of(number);
	struct rs_syscall fields = { .call = call->row, .arg_count = call->arg_count };
	const u32 size = fields.arg_count * sizeof(u64), most = RS_MAX_ARGS * sizeof(u64);
	struct rs_slot slot;
	u32 *text;

	if (!call->is_chosen || !rs_filter_has(current))
		return;
	if (!call->is_plain)
		return record_with_names(call, regs);
	if (unlikely(fields.call == RS_CALL_UNKNOWN))
		fields.call |= number;

	if (!__rs_reserve(&slot, RS_SYSCALL_ENTRY, RS_TEXT_ROOM(most), RS_IRQS_ENABLED))
		return;
	*(struct rs_syscall *)slot.fields = fields;
	text = slot.fields + sizeof(fields);
	text[0] = size;
	if (size)
		get_arguments((rs_u64 *)&text[1], regs);
	slot.size -= most - size;
	rs_commit(&slot);
}

/* A name may lie in a page that was not yet mapped. By now the call has faulted it in. */
static noinline void record_late_names(const struct call *call, struct pt_regs *regs, u32 unread)
{
	char *const text = rs_get_scratch(), *end = text;
	u64 args[RS_MAX_ARGS];
	unsigned int i;

	get_arguments(args, regs);
	for (i = 0; i < RS_OPERANDS; i++) {
		const char __user *name = unread & BIT(i) ? name_in(args, &call->operands[i]) :
							    NULL;
		const u32 size = name ? rs_copy_user_path(end, name) : 0;

		if (!size)
			*end++ = '\0';
		end += size;
	}
	rs_record_text(RS_SYSCALL_NAMES, RS_NO_FIELDS, text, end - text);
	rs_put_scratch();
}

/* After a successful exec the name is gone from user memory, but the kernel has a copy. */
void rs_syscall_name_program(pid_t old_tid, const char *path)
{
	const u32 hint = rs_take_task_hint(&hints, old_tid);

	if (hint & ~HINT_MUST_EXIT)
		rs_record_text(RS_SYSCALL_NAMES, RS_NO_FIELDS, path,
			       strnlen(path, RS_MAX_PATH - 1));
	if (hint)
		rs_set_task_hint(&hints, HINT_MUST_EXIT);
}

static const struct call *call_in(struct pt_regs *regs)
{
	return call_of(syscall_get_nr(current, regs));
}

static void probe_exit(void *data, struct pt_regs *regs, long result)
{
	const u32 hint = rs_take_task_hint(&hints, current->pid);
	struct rs_syscall_exit *fields;
	struct rs_slot slot;

	if (unlikely(hint)) {
		if (hint & ~HINT_MUST_EXIT)
			record_late_names(call_in(regs), regs, hint);
	} else if (!rs_filter_has(current) || (!all_are_chosen && !call_in(regs)->is_chosen)) {
		return;
	}

	if (!__rs_reserve(&slot, RS_SYSCALL_EXIT, 0, RS_IRQS_ENABLED))
		return;
	fields = slot.fields;
	fields->result = result;
	/* An address in the upper half is no negative number. */
	if (rs_call_is_narrow())
		fields->result = (u32)result >= (u32)-MAX_ERRNO ? (s64)(s32)result :
								  (s64)(u32)result;
	rs_commit(&slot);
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
