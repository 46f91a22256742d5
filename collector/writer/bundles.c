// SPDX-License-Identifier: MIT
#include "writer/bundles.h"

void bundles_write(struct writer *writer)
{
	for (uint32_t cpu = 0; cpu < writer->info.cpu_limit; cpu++)
		if (writer->cpus[cpu]->bundle)
			bundle_write(writer->cpus[cpu]->bundle, &writer->output);
}

void bundles_make_room(struct writer *writer, struct cpu *cpu)
{
	if (cpu->bundle)
		bundles_write(writer);
	else
		cpu->bundle = bundle_new(cpu->number);
}
