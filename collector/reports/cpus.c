// SPDX-License-Identifier: MIT
/* Reports how each CPU spent its time, and how often it switched, faulted and so on. */
#include "base/units.h"
#include "reports/kinds.h"

int report_cpus(struct report *report, struct timeline *timeline,
		const struct report_options *options)
{
	static const struct column columns[1 + CPU_COUNTS] = {
		{ "cpu", "cpu", AS_ID },
		[1 + CPU_BUSY_NS] = { "busy %", "busy_ns", AS_SHARE },
		[1 + CPU_IDLE_NS] = { "idle %", "idle_ns", AS_SHARE },
		[1 + CPU_IRQ_NS] = { "irq %", "irq_ns", AS_SHARE },
		[1 + CPU_SOFTIRQ_NS] = { "soft %", "softirq_ns", AS_SHARE },
		[1 + CPU_SWITCHES] = { "switches", "switches", AS_COUNT },
		[1 + CPU_PREEMPTIONS] = { "preempted", "preemptions", AS_COUNT },
		[1 + CPU_MIGRATIONS] = { "migrated", "migrations", AS_COUNT },
		[1 + CPU_IPIS] = { "IPIs", "ipis", AS_COUNT },
		[1 + CPU_FAULTS] = { "faults", "faults", AS_COUNT },
		[1 + CPU_SYSCALLS] = { "syscalls", "syscalls", AS_COUNT },
	};
	struct section section = {
		.type = SECTION_TABLE,
		.ignores_top = true,
		.table = TABLE(columns),
	};

	timeline_run(timeline, NULL);
	section.table.share_of = timeline_duration(timeline);
	for (uint32_t cpu = 0; cpu < timeline->cpu_limit; cpu++) {
		union cell row[ARRAY_SIZE(columns)] = { NUMBER(cpu) };

		if (!timeline_shows_cpu(timeline, cpu))
			continue;
		for (enum cpu_count count = 0; count < CPU_COUNTS; count++)
			row[1 + count] = NUMBER(timeline->cpus[cpu].counts[count]);
		table_add_row(&section.table, row, ARRAY_SIZE(row));
	}
	report_add(report, &section);
	report_add_sentence(report, "Over %s. Time in interrupts is also a part of busy or idle.",
			    format_duration(timeline_duration(timeline)).text);
	return 0;
}
