// SPDX-License-Identifier: MIT
/* Fills the cache of kernel functions, and knows which of them are only others' helpers. */
#include "model/functions.h"

#include <string.h>

void functions_init(struct functions *functions, function_namer *namer, void *context)
{
	*functions = (struct functions){ .namer = namer, .context = context };
	map_init(&functions->by_address);
}

void functions_destroy(struct functions *functions)
{
	map_destroy_and_free(&functions->by_address);
}

static bool is_locking(const char *name)
{
	static const char *const patterns[] = {
		"*\\[ringside\\]",
		"stack_trace_*",
		"arch_stack_walk",
		"walk_stackframe",
		"traceiter_*",
		"trace_contention_*",
		"raw_*lock*",
		"do_raw_*",
		"*queued_*lock*",
		"mutex_*",
		"ww_mutex_*",
		"rwsem_*",
		"down",
		"down_*",
		"percpu_down_*",
		"percpu_rwsem_*",
		"rt_mutex_*",
		"rt_*_lock*",
		"rtlock_*",
		"rwbase_*",
		"rwlock_*",
		"*mmap_*_lock*",
		"lock_contended*",
		NULL,
	};

	/* The patterns leave out leading underscores. */
	return matches_any(name + strspn(name, "_"), patterns);
}

static bool is_passing_time(const char *name)
{
	static const char *const patterns[] = {
		/* Delays and clocks. */
		"*delay", "delay_*", "ktime_get*", "read_tsc", "*sched_clock*", "arch_counter_*",
		"arch_timer_read*", "*_read_counter*", "read_current_timer", "riscv_clocksource_*",
		"pvclock_*", "kvm_clock_*", "read_hpet", "acpi_pm_read*", "*_thunk*",
		/* The ends of masking, and the ways to the scheduler. */
		"schedule", "preempt_*", "*_preempt*_resched", "*cond_resched*", "might_*",
		"*local_bh_enable*", "*irq_restore*", "*irq_enable*", "*_hardirqs_*",
		"lock_release", "rcu_read_unlock*", "migrate_enable",
		/* The entries and exits of the kernel. */
		"*irqentry_*", "asm_*", "el[01]*", "arm64_*", "*exit_to_*_mode*",
		"do_notify_resume", "do_work_pending", "*_work_pending", "ret_*", "irq_svc",
		"svc_preempt", "do_syscall_*", "entry_SYS*", "do_irq", "do_trap_*",
		"handle_exception", NULL
	};

	return matches_any(name + strspn(name, "_"), patterns);
}

/* Returns whether @name is vmalloc() or one of its like. */
static bool is_vmalloc(const char *name)
{
	static const char *const patterns[] = {
		"vmalloc*",  "vzalloc*",   "vcalloc*",	   "vrealloc*",
		"kvmalloc*", "kvrealloc*", "vmemdup_user", NULL,
	};

	return matches_any(name + strspn(name, "_"), patterns);
}

/* Clang's LTO adds ".llvm.NUMBER" to a static function's name, with a new number in each build. */
static void drop_lto_suffix(char *name)
{
	char *suffix = strstr(name, ".llvm.");
	const char *rest;

	if (!suffix)
		return;
	rest = suffix + strcspn(suffix, " "); /* the module's name, if any */
	memmove(suffix, rest, strlen(rest) + 1);
}

struct function *functions_learn(struct functions *functions, uint64_t address)
{
	struct map_entry *entry = map_insert(&functions->by_address, MAX(address, 1));

	if (!entry->pointer) {
		struct function *function;
		char name[256];

		functions->namer(functions->context, address, name, sizeof(name));
		drop_lto_suffix(name);
		if (!name[0])
			copy_text(name, sizeof(name), "(unknown)", SIZE_MAX);
		function = xcalloc(1, sizeof(*function) + strlen(name) + 1);
		memcpy(function->name, name, strlen(name));
		function->is_locking = is_locking(name);
		function->is_passing_time = is_passing_time(name);
		function->is_vmalloc = is_vmalloc(name);
		entry->pointer = function;
	}
	return entry->pointer;
}
