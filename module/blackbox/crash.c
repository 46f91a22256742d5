// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kallsyms.h>
#include <linux/stacktrace.h>

#include "crash.h"
#include "store.h"

#define MAX_FRAMES 64

/* These are too large for a stack that may be nearly used up. */
static struct rs_box_crash crash;
static unsigned long frames[MAX_FRAMES];
static char name[KSYM_SYMBOL_LEN];

/* Returns the address's name in name[], or false if it has none. */
static bool look_up(unsigned long address)
{
	sprint_symbol(name, address);
	return !str_has_prefix(name, "0x");
}

static void add_frame(unsigned long address)
{
	strlcat(crash.stack, look_up(address) ? name : "[unknown]", sizeof(crash.stack));
	strlcat(crash.stack, "\n", sizeof(crash.stack));
}

/* Returns the index of the first frame after those of the crash's own handling, or 0. */
static unsigned int first_caller(unsigned int count, struct pt_regs *oops_regs)
{
	for (unsigned int i = 0; i < count; i++) {
		if (oops_regs && frames[i] == instruction_pointer(oops_regs))
			return i + 1;
		if (!oops_regs && look_up(frames[i] - 1) && str_has_prefix(name, "panic+"))
			return i + 1;
	}
	return 0;
}

static void describe_stack(struct pt_regs *oops_regs)
{
	unsigned int count = 0;

#ifdef CONFIG_STACKTRACE
	count = stack_trace_save(frames, ARRAY_SIZE(frames), 0);
#endif
	if (oops_regs)
		add_frame(instruction_pointer(oops_regs));
	/* A call that never returns can be its function's last instruction, so look one byte back. */
	for (unsigned int i = first_caller(count, oops_regs); i < count; i++)
		add_frame(frames[i] - 1);
}

static void store(struct rs_box *box)
{
	crash.checksum = rs_box_checksum_of_rest(box->seed, &crash.checksum, &crash + 1);
	memcpy(rs_box_block(box, RS_BOX_CRASH_BLOCK), &crash, sizeof(crash));
	/* The write buffers must not keep it. */
	wmb();
}

void rs_box_describe_crash(struct rs_box *box, const char *message, struct pt_regs *oops_regs)
{
	const struct rs_box_clocks clocks = rs_box_read_clocks();

	memset(&crash, 0, sizeof(crash));
	crash.is_oops = oops_regs != NULL;
	crash.time = clocks.time;
	crash.realtime_offset = clocks.realtime_offset;
	crash.cpu = raw_smp_processor_id();
	crash.tid = current->pid;
	strscpy(crash.message, message ?: "", sizeof(crash.message));
	/* The unwinder may not survive a stack that is corrupt, so the message goes first. */
	store(box);
	describe_stack(oops_regs);
	store(box);
}
