// SPDX-License-Identifier: MIT
#include "capture/kernel_probe.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "capture/probe_errors.h"

/* Returns 0 if /proc/kallsyms has the function. Otherwise suggests another, and returns -1. */
static int look_in_kallsyms(const struct probe *probe)
{
	struct suggestion suggestion = suggestion_for(probe->function);
	char line[1024], name[MAX_FUNCTION_NAME + 1], type, *variant = NULL, *nearest = NULL;
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool is_there = false;

	if (!symbols)
		return probe_fail_unknown(probe, "the kernel", NULL, NULL);
	/* Each line is "ADDRESS TYPE NAME", and maybe a tab and a module. */
	while (!is_there && fgets(line, sizeof(line), symbols)) {
		if (sscanf(line, "%*s %c %511s", &type, name) != 2 || !strchr("tTwW", type))
			continue;
		is_there = !strcmp(name, probe->function);
		if (!variant && probe_is_variant(name, probe->function))
			variant = xasprintf("%s", name);
		suggestion_consider(&suggestion, name);
		/* The next line overwrites the name, so the best one must be copied. */
		if (suggestion.best == name) {
			free(nearest);
			suggestion.best = nearest = xasprintf("%s", name);
		}
	}
	fclose(symbols);
	if (!is_there)
		probe_fail_unknown(probe, "the kernel", variant, nearest);
	free(variant);
	free(nearest);
	return is_there ? 0 : -1;
}

/* Explains the errno with which the module refused the probe, and returns -1. */
static int fail_refused(const struct probe *probe, int error)
{
	if (error == ENOPKG)
		return probe_fail_unsupported(probe, "kprobes", "CONFIG_KPROBES");
	if (error == EADDRNOTAVAIL)
		return fail(
			"the kernel has several functions called '%s'.\nProbe a caller, whose name is its own.",
			probe->function);
	if ((error == ENOENT || error == EINVAL) && look_in_kallsyms(probe))
		return -1;
	if (error == EINVAL)
		return fail(
			"the kernel forbids a probe on '%s', which a probe itself may need.\nProbe its caller.",
			probe->function);
	return fail(
		"cannot probe '%s': %s.\nIts first instruction may not allow it. Probe its caller.",
		probe->function, strerror(error));
}

int kernel_probe_attach(struct probe *probe, struct control *control, uint64_t token)
{
	const int error = control_probe_kernel(control, token, probe->function);

	if (error)
		return fail_refused(probe, error);
	return 0;
}
