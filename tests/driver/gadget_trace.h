/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's trace events, with a field of each kind. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM gadget

#if !defined(GADGET_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define GADGET_TRACE_H

#include <linux/tracepoint.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 10, 0)
#define gadget_assign_str(field, value) __assign_str(field)
#else
#define gadget_assign_str(field, value) __assign_str(field, value)
#endif

/* clang-format off */
TRACE_EVENT(gadget_frame,
	TP_PROTO(int seq, unsigned int len, const char *port, const void *owner),
	TP_ARGS(seq, len, port, owner),
	TP_STRUCT__entry(
		__field(int, seq)
		__field(unsigned int, len)
		__field(s8, rssi)
		__field(u8, state)
		__field(unsigned int, flags)
		__field(const void *, owner)
		__string(port, port)
		__dynamic_array(u8, head, seq % 4)
	),
	TP_fast_assign(
		__entry->seq = seq;
		__entry->len = len;
		__entry->rssi = -(seq % 100);
		__entry->state = seq % 3;
		__entry->flags = seq % 4;
		__entry->owner = owner;
		gadget_assign_str(port, port);
		memset(__get_dynamic_array(head), seq, seq % 4);
	),
	TP_printk("seq=%d len=%u rssi=%d state=%s flags=%s owner=%p port=%s head=%s",
		  __entry->seq, __entry->len, __entry->rssi,
		  __print_symbolic(__entry->state, { 0, "IDLE" }, { 1, "BUSY" }, { 2, "DONE" }),
		  __print_flags(__entry->flags, "|", { 1, "ACK" }, { 2, "RETRY" }),
		  __entry->owner, __get_str(port),
		  __print_hex(__get_dynamic_array(head), __get_dynamic_array_len(head)))
);

DECLARE_EVENT_CLASS(gadget_dma,
	TP_PROTO(const void *job, int bytes),
	TP_ARGS(job, bytes),
	TP_STRUCT__entry(__field(const void *, job) __field(int, bytes)),
	TP_fast_assign(__entry->job = job; __entry->bytes = bytes;),
	TP_printk("job=%p bytes=%d", __entry->job, __entry->bytes)
);

DEFINE_EVENT(gadget_dma, gadget_dma_start, TP_PROTO(const void *job, int bytes), TP_ARGS(job, bytes));
DEFINE_EVENT(gadget_dma, gadget_dma_end, TP_PROTO(const void *job, int bytes), TP_ARGS(job, bytes));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE gadget_trace
#include <trace/define_trace.h>
