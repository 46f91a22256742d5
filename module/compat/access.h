/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells whether the page fault that is being handled was a read, a write or a fetch. Perf's
 * event does not say, but the CPU's fault registers still do, unless another fault has come
 * since.
 */
#ifndef RS_COMPAT_ACCESS_H
#define RS_COMPAT_ACCESS_H

#include <linux/ptrace.h>

#include "../uapi/events.h"

#if defined(CONFIG_ARM64)
#include <asm/esr.h>
#include <asm/sysreg.h>
#endif

/* Returns the kind of the fault at @address, or RS_ACCESS_UNKNOWN. x86 does not need this. */
static __always_inline enum rs_access rs_fault_access(unsigned long address, struct pt_regs *regs)
{
#if defined(CONFIG_ARM64)
	const unsigned long syndrome = read_sysreg(esr_el1);

	if (untagged_addr((unsigned long)read_sysreg(far_el1)) != address)
		return RS_ACCESS_UNKNOWN;
	switch (ESR_ELx_EC(syndrome)) {
	case ESR_ELx_EC_IABT_LOW:
		return RS_ACCESS_EXECUTE;
	case ESR_ELx_EC_DABT_LOW:
	case ESR_ELx_EC_DABT_CUR:
		/* A cache maintenance instruction sets the write bit, though it only reads. */
		if ((syndrome & (ESR_ELx_WNR | ESR_ELx_CM)) == ESR_ELx_WNR)
			return RS_ACCESS_WRITE;
		return RS_ACCESS_READ;
	}
#elif defined(CONFIG_ARM) && __LINUX_ARM_ARCH__ >= 6
	const u32 was_write = BIT(11), was_maintenance = BIT(13);
	u32 status, data_address;

	/* The second half of a Thumb-2 instruction can lie in the next page. */
	if (address - instruction_pointer(regs) <= 2)
		return RS_ACCESS_EXECUTE;
	/* These read the data fault status and address registers, DFSR and DFAR. */
	asm volatile("mrc p15, 0, %0, c5, c0, 0" : "=r"(status));
	asm volatile("mrc p15, 0, %0, c6, c0, 0" : "=r"(data_address));
	if (data_address != address)
		return RS_ACCESS_UNKNOWN;
	if ((status & (was_write | was_maintenance)) == was_write)
		return RS_ACCESS_WRITE;
	return RS_ACCESS_READ;
#elif defined(CONFIG_RISCV)
	switch (regs->cause) {
	case EXC_INST_PAGE_FAULT:
		return RS_ACCESS_EXECUTE;
	case EXC_LOAD_PAGE_FAULT:
		return RS_ACCESS_READ;
	case EXC_STORE_PAGE_FAULT:
		return RS_ACCESS_WRITE;
	}
#endif
	return RS_ACCESS_UNKNOWN;
}

#endif
