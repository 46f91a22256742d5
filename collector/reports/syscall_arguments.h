/* SPDX-License-Identifier: MIT */
/* The names of the constants and flags that system calls take. */
#ifndef REPORTS_SYSCALL_ARGUMENTS_H
#define REPORTS_SYSCALL_ARGUMENTS_H

#include "reports/value_names.h"

enum constant_set {
	CONSTANT_SIGNAL,
	CONSTANT_CLONE,
	CONSTANT_OPEN,
	CONSTANT_PROT,
	CONSTANT_MAP,
	CONSTANT_FUTEX,
	CONSTANT_FCNTL,
	CONSTANT_WHENCE,
	CONSTANT_ACCESS,
	CONSTANT_AT,
	CONSTANT_CLOCK,
	CONSTANT_FAMILY,
	CONSTANT_SOCKET,
	CONSTANT_MESSAGE,
	CONSTANT_ADVICE,
	CONSTANT_POLICY,
	CONSTANT_SIGMASK,
	CONSTANT_EPOLL,
	CONSTANT_WAIT,
	CONSTANT_DIRECTORY,
	CONSTANT_SETS
};

/* Names @number by the constants of @set, as they are in @abi. */
void name_constant(struct value_meaning *meaning, enum constant_set set, int64_t number,
		   enum rs_abi abi);

/* Describes one of arg0 to arg5, or ret, of the @call whose name is sys_NAME. */
void describe_syscall_argument(struct value_meaning *meaning, struct text call,
			       const struct annotation *argument, enum rs_abi abi);

#endif
