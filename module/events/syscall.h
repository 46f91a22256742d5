/* SPDX-License-Identifier: GPL-2.0-only */
/* What the group "syscall" offers to the identity probes. */
#ifndef RS_EVENTS_SYSCALL_H
#define RS_EVENTS_SYSCALL_H

#include "../capture.h"

/*
 * At a successful exec: records the kernel's copy of @path, if it could not be read at the
 * call's entry. The user memory that held it is gone. @old_tid is the task's tid before the
 * exec.
 */
void rs_syscall_name_program(struct rs_capture *capture, pid_t old_tid, const char *path);

#endif
