/* SPDX-License-Identifier: MIT */
/* What a system call's record means: its name, its arguments, its paths and its errno. */
#ifndef MODEL_SYSCALLS_H
#define MODEL_SYSCALLS_H

#include "base/text.h"
#include "event/event.h"
#include "uapi/syscalls.h"

#define MAX_JOINED_PATH (2 * RS_MAX_PATH)

struct call_name {
	char text[40];
};

/* sys_NAME, or sys_NUMBER for a call that has no row. */
struct call_name syscall_name(uint16_t call);
/* Returns the row of sys_NAME, in any letter case, or -1. */
int syscall_find(const char *name);
uint16_t syscall_of_number(enum rs_abi abi, int64_t number);
/* From uname's name for it. Returns RS_ABIS if it is none of ours. */
enum rs_abi abi_of_machine(const char *machine);
bool syscall_never_returns(uint16_t call);

struct call_details {
	size_t arg_count;
	int64_t args[RS_MAX_ARGS];
	size_t operand_count;
	struct text folders[RS_OPERANDS];
	struct text names[RS_OPERANDS];
};

/* Takes an RS_SYSCALL_ENTRY apart. */
void syscall_details(struct call_details *details, const struct event *entry);

/* Resolves @name against @folder, in MAX_JOINED_PATH bytes at @to. */
struct text path_join(char *to, struct text folder, struct text name);

/* Returns NULL unless the result is an error whose name we know. */
const char *errno_name(int64_t result);

#endif
