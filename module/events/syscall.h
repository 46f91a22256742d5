/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RS_EVENTS_SYSCALL_H
#define RS_EVENTS_SYSCALL_H

#include <linux/types.h>

void rs_syscall_name_program(pid_t old_tid, const char *path);

#endif
