/* SPDX-License-Identifier: GPL-2.0-only */
/* Asks the function tracer about a function. */
#ifndef RS_COMPAT_FTRACE_H
#define RS_COMPAT_FTRACE_H

#include <linux/ftrace.h>
#include <linux/kallsyms.h>

#ifdef CONFIG_DYNAMIC_FTRACE
/* The tracer's call comes before a function's prologue, or on 32-bit ARM just after it. */
#define RS_MAX_PROLOGUE 64ul

/*
 * Returns whether the function that holds @address is one that the function tracer may hook.
 * The filter that it tries for this is never registered, so no code changes.
 */
static inline bool rs_is_traceable(unsigned long address)
{
	struct ftrace_ops ops = {};
	char symbol[KSYM_SYMBOL_LEN];
	unsigned long offset, size, at;
	bool found = false;

	sprint_symbol(symbol, address);
	if (sscanf(strchrnul(symbol, '+'), "+%lx/%lx", &offset, &size) != 2)
		return false;
	/* Newer kernels search the whole function, but older ones need the address of the call. */
	for (at = 0; at < min(size, RS_MAX_PROLOGUE) && !found; at += MCOUNT_INSN_SIZE)
		found = !ftrace_set_filter_ip(&ops, address - offset + at, 0, 0);
	/* Emptying the filter frees it. Older kernels do not export ftrace_free_filter(). */
	ftrace_set_filter(&ops, NULL, 0, true);
	return found;
}
#else
#define rs_is_traceable(address) false
#endif

#endif
