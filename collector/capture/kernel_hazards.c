// SPDX-License-Identifier: MIT
/*
 * The kernel's own blacklist is far from complete, since its kprobe events also refuse whatever
 * the function tracer cannot hook. These tables cover what that rule misses, and stand in for it
 * where the kernel has no function tracer.
 */
#include "capture/kernel_hazards.h"

#include <fnmatch.h>
#include <sys/utsname.h>

#include "base/text.h"

#define NEEDED_BY_PROBES "the kernel calls it to handle a probe, so a probe on it would never end"
#define RUNS_TOO_EARLY "it may run while a CPU starts or stops, and cannot take a breakpoint"
#define USE_CALLER "Probe its caller."
#define USE_OTHER "Probe a function that runs before it or after it."
#define ARM32 "armv[4-7]*"

static const struct hazard compiled[] = {
	{
		.cause = "it is padding, or a piece of a function, and nothing calls it",
		.remedy = "Probe the function itself, without the prefix or the suffix.",
		.names = "__pfx_* __cfi_* *.cold *.cold.*",
	},
	{
		.cause = "it is a label, and not a function",
		.remedy = "Give the name of a function.",
		.names = ".* $* _text _[se]text _[se]inittext __*_text_start __*_text_end",
	},
	{
		.cause = "it is entered by one task and left by another",
		.remedy = "The group 'sched' records every switch. Or probe finish_task_switch.",
		.names = "__switch_to __switch_to_asm cpu_switch_to",
	},
	{
		.cause = NEEDED_BY_PROBES,
		.remedy = USE_CALLER,
		.names = "*kprobe* *kretprobe* *rethook* objpool_* preempt_schedule_notrace* "
			 "rcu_is_watching rcu_read_lock_*held* rcu_lockdep_* debug_lockdep_* "
			 "in_lock_functions do_el1_brk* do_el1_softstep do_trap_break handle_break",
	},
	{
		/* A breakpoint is an undefined instruction, whose handler takes a spinlock. */
		.cause = NEEDED_BY_PROBES,
		.remedy = USE_CALLER,
		.machine = ARM32,
		.names = "_raw_spin_lock_irqsave _raw_spin_unlock_irqrestore do_raw_spin_* "
			 "preempt_schedule call_undef_hook __list_*",
	},
	{
		/* That handler has no stack before cpu_init(), and no lock without coherency. */
		.cause = RUNS_TOO_EARLY,
		.remedy = USE_OTHER,
		.machine = ARM32,
		.names = "secondary_* cpu_init lookup_processor* enter_lazy_tlb _set_bit *mcpm_* "
			 "*_lowpower",
	},
	{
		.cause =
			"KASAN calls it for each frame of each allocation, so a probe on it could stall the system",
		.remedy = "Probe its caller, or boot a kernel without CONFIG_KASAN.",
		.is_only_with_kasan = true,
		.names =
			"unwind_next_frame unwind_get_return_address unwind_frame __orc_find orc_find* "
			"stack_trace_consume_entry*",
	},
	{
		.cause = NEEDED_BY_PROBES,
		.remedy = USE_CALLER,
		.is_only_if_notrace = true,
		.names = "lock_acquire* lock_release lock_is_held* __lock_acquire lockdep_* "
			 "*_hardirqs_* *preempt_count_* preempt_latency_* trace*_preempt_o* "
			 "*ftrace* return_address aarch64_insn_* *kasan_* *kcsan_* *kmsan_* "
			 "__*san_* __sanitizer_* *stackleak_* ct_* rcu_nmi_* rcu_dynticks_* "
			 "memcpy __memcpy memset __memset mmiocpy mmioset",
	},
	{
		/* These are meant to be inlined, but a kernel that is built for size has copies. */
		.cause = NEEDED_BY_PROBES,
		.remedy = USE_CALLER,
		.is_only_if_notrace = true,
		.names = "preempt_count *my_cpu_offset get_current current_thread_info "
			 "*arch_local_* *arch_irqs_disabled* __daif_* __pmr_* native_save_fl "
			 "native_irq_* arch_atomic* raw_atomic* __ll_sc_* __lse_* *test_bit "
			 "test_ti_thread_flag arch_static_branch* alternative_has_cap_* "
			 "cpus_have_* system_uses_*",
	},
	{
		.cause = RUNS_TOO_EARLY,
		.remedy = USE_OTHER,
		.is_only_if_notrace = true,
		.names =
			"secondary_* *_secondary cpu_init* cr4_* *_cr[0-4] *load_*[gi]dt* *setup_*[gi]dt* "
			"*load_tr* *_msr *_msr.* *setup_getcpu tss_setup_* *_ghcb* *ucode_ap "
			"*restore_processor_state fix_processor_context *machine_kexec*",
	},
};

static const struct hazard assembly = {
	.cause = "it is assembly code, which may be copied, or entered without a call",
	.remedy = "Probe a function in C that calls it, or that it calls.",
	.is_only_if_notrace = true,
	.names =
		/* Stubs, thunks and templates. */
	"*thunk* *trampoline* *_tramp __SCT__* __static_call_return* __raw_callee_save_* "
	"srso_* retbleed_* *_veneer optprobe_* optinsn_* __fentry__ *mcount* ftrace_*call* "
	"ftrace_stub* return_to_handler __pi_* __kvm_nvhe_* __efistub_* __aeabi_* "
	"__[gp][eu]t_user_* __do_div64 rep_*_alternative __sw_hweight* this_cpu_cmpxchg* "
	/* Exceptions, and changes of stack. */
	"vectors *_stub_vectors vector_* *_vect_table handle_exception handle_kernel_stack_overflow "
	"ret_from_* ret_to_* ret_*_syscall __und_* __[dp]abt_* v[4-7]_*abort __sdei_* "
	"call_on_irq_stack call_with_stack rewind_stack_* __switch_to* cpu_switch_to "
	"*_fiq*_start __user_rt_sigreturn sigreturn_codes xen_*_direct xen_iret xen_entry_* "
	"xen_hypercall_* hypercall_page xenpv_* asm_* __efi_* __hyp_* __swpan_* "
	/* The start of a CPU, its sleep and its end; kexec and hibernation. */
	"*secondary*_startup* *startup_64* stext _start _start_kernel primary_entry "
	"*_holding_pen verify_cpu __secondary_* set_cpu_boot_mode_flag finalise_el2 "
	"start_cpu0 soft_restart_cpu cpu_soft_restart *cpu_resume* *cpu_suspend* cpu_do_* "
	"cpu_v[4-7]* cpu_ca[0-9]* cpu_pj4b_* v[4-7]_* v[4-7]wbi_* ll_*coherency* "
	"*_do_wfi* *_sram* *_sz *_finish_suspend imx[0-9]_suspend imx53_suspend tegra[23]0_lp1_* "
	"tegra*_sleep_* tegra*_tear_down_* tegra*_shutdown tegra_resume* __tegra_cpu_reset_* "
	"omap3_restore* ti_emif_* shmobile_boot_* shmobile_smp_* mvebu_boot_wa_* wakeup_long64 "
	"do_suspend_lowlevel swsusp_arch_* restore_image restore_registers *core_restore_code "
	"hibernate_restore_image *relocate_*kernel riscv_kexec_* __enc_copy sme_encrypt_*",
};

static bool matches(const char *patterns, const char *name)
{
	struct text rest = text_of(patterns);

	while (rest.size) {
		const struct text next = text_split(&rest, ' ');
		char pattern[64];

		copy_text(pattern, sizeof(pattern), next.start, next.size);
		if (!fnmatch(pattern, name, 0))
			return true;
	}
	return false;
}

static bool applies(const struct hazard *hazard, const char *name)
{
	struct utsname system;

	if (hazard->machine && (uname(&system) || !matches(hazard->machine, system.machine)))
		return false;
	return matches(hazard->names, name);
}

const struct hazard *hazard_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(compiled); i++)
		if (applies(&compiled[i], name))
			return &compiled[i];
	if (applies(&assembly, name))
		return &assembly;
	return NULL;
}

const struct hazard *hazard_of_label(const char *global)
{
	if (applies(&assembly, global))
		return &assembly;
	return NULL;
}
