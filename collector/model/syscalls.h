/* SPDX-License-Identifier: MIT */
/*
 * What a system call's record means: its name, arguments, paths and errno. A @call is as in
 * struct rs_syscall: a row of rs_syscall_table(), or RS_CALL_UNKNOWN with its number.
 */
#ifndef MODEL_SYSCALLS_H
#define MODEL_SYSCALLS_H

#include "base/text.h"
#include "event/event.h"
#include "uapi/syscalls.h"

#define MAX_JOINED_PATH (2 * RS_MAX_PATH)

/* A call of which not even the number is known. */
#define SYSCALL_UNNAMED UINT16_MAX

struct call_name {
	char text[40];
};

/* Returns "sys_NAME", or "sys_NUMBER" for a call that has no row. */
struct call_name syscall_name(uint16_t call);

/* Returns the row whose "sys_NAME" is @name, ignoring case, or -1. */
int syscall_find(const char *name);

/* Returns the letters of the arguments of "sys_NAME", as uapi/syscalls.h has them; or "". */
const char *syscall_shape(const char *name);

/* Returns the call's name, without "sys_", that "sys_NAME" in @name is nearest to; or NULL. */
const char *syscall_nearest(const char *name);

/* Returns the call that has @number in @abi. It has RS_CALL_UNKNOWN set if there is no row. */
uint16_t syscall_of_number(enum rs_abi abi, int64_t number);

/* Returns the ABI of @machine, as `uname -m` names it, or RS_ABIS if it is unknown. */
enum rs_abi abi_of_machine(const char *machine);

/* Returns whether @call ends its thread, and so has no exit event. */
bool syscall_never_returns(uint16_t call);

/* Returns whether @call makes a thread, which begins by returning from it. */
bool syscall_forks(uint16_t call);

/* Returns whether @call has no result, but a register of the code that a signal interrupted. */
bool syscall_is_sigreturn(uint16_t call);

/* Returns whether @result tells the kernel to start the call again, once a signal is handled. */
bool is_restart(int64_t result);

/* A call's arguments, and the files that it acts on. The texts point into the event. */
struct call_details {
	size_t arg_count;
	int64_t args[RS_MAX_ARGS];
	size_t operand_count;
	struct text folders[RS_OPERANDS]; /* a directory or an open file; may be empty */
	struct text names[RS_OPERANDS]; /* relative to that, or absolute; may be empty */
};

/* Fills in @details from the RS_SYSCALL_ENTRY @entry. */
void syscall_details(struct call_details *details, const struct event *entry);

/*
 * Returns @name resolved against @folder. The result points to one of those, to a constant,
 * or into @to, which must have MAX_JOINED_PATH bytes.
 */
struct text path_join(char *to, struct text folder, struct text name);

/* Returns a static name such as "ENOENT" if @result is a known negative errno. Otherwise NULL. */
const char *errno_name(int64_t result);

#endif
