/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's own declarations of the tracepoints that we probe. The build looks for
 * prototypes only in these headers, so a probe on another subsystem needs a line here.
 */
#ifndef RS_COMPAT_TRACEPOINTS_H
#define RS_COMPAT_TRACEPOINTS_H

#include <linux/interrupt.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include <trace/events/ipi.h>
#include <trace/events/irq.h>
#include <trace/events/kmem.h>
#include <trace/events/lock.h>
#include <trace/events/net.h>
#include <trace/events/oom.h>
#include <trace/events/power.h>
#include <trace/events/printk.h>
#include <trace/events/sched.h>
#include <trace/events/signal.h>
#include <trace/events/skb.h>
#include <trace/events/syscalls.h>
#include <trace/events/task.h>
#include <trace/events/timer.h>
#include <trace/events/vmscan.h>
#include <trace/events/workqueue.h>
#ifdef __CHECKER__ /* sparse has no __has_include */
#include <trace/events/vmalloc.h>
#elif __has_include(<trace/events/vmalloc.h>)
#include <trace/events/vmalloc.h>
#endif
#ifdef CONFIG_INET
#include <trace/events/sock.h>
#include <trace/events/tcp.h>
#endif
#ifdef CONFIG_BLOCK
#include <linux/blk-mq.h>
#include <trace/events/block.h>
#endif
#ifdef CONFIG_X86
#include <asm/trace/irq_vectors.h>
#ifdef __CHECKER__
#include <asm/trace/exceptions.h>
#elif __has_include(<trace/events/exceptions.h>)
#include <trace/events/exceptions.h>
#else
#include <asm/trace/exceptions.h>
#endif
#endif

#endif
