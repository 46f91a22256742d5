// SPDX-License-Identifier: MIT
/*
 * Decides whether a symbol of the kernel may be probed. The kernel vouches for a function that its
 * function tracer can hook, and the module checks that. Any other is "notrace", and is allowed if
 * it is known to be an ordinary function; or, without a function tracer, not known to be otherwise.
 */
#include "capture/kernel_probe.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "capture/kernel_hazards.h"
#include "capture/probe_errors.h"

#define KALLSYMS "/proc/kallsyms"
#define EXPORT_PREFIX "__ksymtab_"

/* A line of /proc/kallsyms. */
struct symbol {
	uint64_t address; /* 0 if the kernel hides it */
	char type;
	struct text name; /* ends in a NUL */
	struct text module; /* empty for the kernel itself */
	char line[1024];
};

/* A part of the kernel's text, from the addresses of the symbols that mark it. */
struct section {
	uint64_t start;
	uint64_t end;
};

/* What /proc/kallsyms says about a probe's name. Like the kernel, we take the first function. */
struct lookup {
	struct text name, module; /* from FUNCTION or MODULE:FUNCTION; empty for a user probe */
	bool is_there, is_code, is_global, is_exported, is_ours;
	uint64_t address;
	const struct hazard *hazard; /* by its name */
	const struct hazard *label_hazard; /* by the code that it follows */
};

static bool read_symbol(FILE *file, struct symbol *symbol)
{
	struct text rest, type;

	if (!fgets(symbol->line, sizeof(symbol->line), file))
		return false;
	/* Each line is "ADDRESS TYPE NAME", and maybe a tab and "[MODULE]". */
	symbol->address = strtoull(symbol->line, NULL, 16);
	rest = text_trim(text_of(symbol->line));
	text_split(&rest, ' ');
	type = text_split(&rest, ' ');
	symbol->type = type.start[0];
	symbol->name = text_split(&rest, '\t');
	text_split(&rest, '[');
	symbol->module = text_split(&rest, ']');
	symbol->line[symbol->name.start - symbol->line + symbol->name.size] = '\0';
	return true;
}

static bool is_code(const struct symbol *symbol)
{
	return tolower(symbol->type) == 't' || tolower(symbol->type) == 'w';
}

/* Says that the kernel lacks the function, and suggests another. */
static int fail_unknown(const struct probe *probe, FILE *file)
{
	struct suggestion suggestion = suggestion_for(probe->function);
	char *variant = NULL, *nearest = NULL;
	struct symbol symbol;

	rewind(file);
	while (read_symbol(file, &symbol)) {
		const char *name = symbol.name.start;

		if (!is_code(&symbol))
			continue;
		if (!variant && probe_is_variant(name, probe->function))
			variant = xasprintf("%s", name);
		suggestion_consider(&suggestion, name);
		/* The next line overwrites the name, so the best one must be copied. */
		if (suggestion.best == name) {
			free(nearest);
			suggestion.best = nearest = xasprintf("%s", name);
		}
	}
	probe_fail_unknown(probe, "the kernel", variant, nearest);
	free(variant);
	free(nearest);
	return -1;
}

/* What the lines so far have shown. The kernel's own symbols come first, in order of address. */
struct scan {
	struct section sched, init;
	char last_global[MAX_FUNCTION_NAME + 1];
	bool has_function_tracer;
};

static void advance(struct scan *scan, const struct symbol *symbol)
{
	const struct text name = symbol->name;

	if (symbol->module.size) {
		scan->last_global[0] = '\0';
		return;
	}
	if (symbol->type != 'T')
		return;
	copy_text(scan->last_global, sizeof(scan->last_global), name.start, name.size);
	if (text_is(name, "__sched_text_start"))
		scan->sched.start = symbol->address;
	else if (text_is(name, "__sched_text_end"))
		scan->sched.end = symbol->address;
	else if (text_is(name, "_sinittext"))
		scan->init.start = symbol->address;
	else if (text_is(name, "_einittext"))
		scan->init.end = symbol->address;
	else if (text_is(name, "ftrace_set_filter_ip"))
		scan->has_function_tracer = true;
}

static void consider(struct lookup *lookup, const struct symbol *symbol, const struct scan *scan)
{
	struct text name = symbol->name;

	if (lookup->is_global && text_starts_with(name, EXPORT_PREFIX)) {
		text_skip(&name, strlen(EXPORT_PREFIX));
		lookup->is_exported |= text_equals(name, lookup->name);
		return;
	}
	if (lookup->is_code || !text_equals(name, lookup->name) ||
	    (lookup->module.size && !text_equals(symbol->module, lookup->module)))
		return;
	lookup->is_there = true;
	if (!is_code(symbol))
		return;
	lookup->is_code = true;
	lookup->is_global = isupper(symbol->type);
	lookup->is_ours = text_is(symbol->module, "ringside");
	lookup->address = symbol->address;
	lookup->hazard = hazard_of(name.start);
	if (!lookup->is_global)
		lookup->label_hazard = hazard_of_label(scan->last_global);
}

static struct lookup lookup_for(const struct probe *probe)
{
	struct lookup lookup = { 0 };

	if (probe_is_user(probe))
		return lookup;
	lookup.name = text_of(probe->function);
	if (strchr(probe->function, ':'))
		lookup.module = text_split(&lookup.name, ':');
	return lookup;
}

static int refuse(const struct probe *probe, const char *cause, const char *remedy)
{
	return fail("cannot probe '%s': %s.\n%s", probe->function, cause, remedy);
}

static bool section_holds(const struct section *section, uint64_t address)
{
	return address >= section->start && address < section->end;
}

/* Refuses the probe, or sets probe->may_be_notrace. */
static int judge(struct probe *probe, const struct lookup *lookup, const struct scan *scan)
{
	const bool is_in_sched = section_holds(&scan->sched, lookup->address);
	const bool has_function_tracer = scan->has_function_tracer;
	const struct hazard *hazard = lookup->hazard;

	if (!hazard && !is_in_sched)
		hazard = lookup->label_hazard;
	if (!lookup->is_code)
		return refuse(probe, "it is data, and not a function",
			      "Probe a function that uses it.");
	if (lookup->is_ours)
		return refuse(probe, "it is part of ringside, which cannot record itself",
			      "To see what recording costs, use --stacks cpu.");
	if (hazard && !hazard->is_only_if_notrace)
		return refuse(probe, hazard->cause, hazard->remedy);
	if (hazard && !has_function_tracer)
		return fail(
			"cannot probe '%s': by its name, %s.\n"
			"%s With CONFIG_DYNAMIC_FTRACE=y, the kernel itself tells what is safe.",
			probe->function, hazard->cause, hazard->remedy);
	if (section_holds(&scan->init, lookup->address))
		return refuse(probe, "it runs only at boot, and the kernel has freed it",
			      "To time it, boot with initcall_debug.");

	/* What modules may call, and what __sched marks, keeps to the rules of C. */
	probe->may_be_notrace = !hazard &&
				(!has_function_tracer || lookup->is_exported || is_in_sched);
	return 0;
}

int kernel_probes_locate(struct probe *probes, size_t count)
{
	struct lookup lookups[RS_MAX_PROBES];
	struct scan scan = { 0 };
	struct symbol symbol;
	bool has_any = false;
	int result = 0;
	FILE *file;

	for (size_t i = 0; i < count; i++) {
		lookups[i] = lookup_for(&probes[i]);
		has_any |= !probe_is_user(&probes[i]);
	}
	if (!has_any)
		return 0;
	file = fopen(KALLSYMS, "re");
	if (!file)
		return fail("cannot open " KALLSYMS " for --probe: %s.\n"
			    "Mount /proc, and build the kernel with CONFIG_KPROBES=y.",
			    strerror(errno));

	while (read_symbol(file, &symbol)) {
		advance(&scan, &symbol);
		for (size_t i = 0; i < count; i++)
			consider(&lookups[i], &symbol, &scan);
	}
	for (size_t i = 0; i < count; i++) {
		if (probe_is_user(&probes[i]))
			continue;
		if (lookups[i].is_there)
			result |= judge(&probes[i], &lookups[i], &scan);
		else
			result |= fail_unknown(&probes[i], file);
	}
	fclose(file);
	return result;
}

int kernel_probe_attach(struct probe *probe, struct control *control, uint64_t token)
{
	const int error = control_probe_kernel(control, token, probe->function,
					       probe->may_be_notrace);

	switch (error) {
	case 0:
		return 0;
	case ENOPKG:
		return probe_fail_unsupported(probe, "kprobes", "CONFIG_KPROBES");
	case EADDRNOTAVAIL:
		return fail(
			"the kernel has several functions called '%s'.\nProbe a caller, whose name is its own.",
			probe->function);
	case EINVAL:
		return fail(
			"the kernel forbids a probe on '%s', which a probe itself may need.\nProbe its caller.",
			probe->function);
	case ENOEXEC:
		return refuse(
			probe,
			"it is assembly code or built without tracing, so a probe there could crash the kernel",
			"Probe its caller. /sys/kernel/tracing/available_filter_functions has the names.");
	case ENOENT:
		return refuse(probe, "it was made at run time, or its module has been unloaded",
			      "Probe its caller.");
	case ENOMEM:
		return refuse(probe, "the kernel is out of memory",
			      "Give a smaller --buffer, or fewer probes.");
	default:
		return refuse(probe, strerror(error),
			      "Its first instruction may not allow it. Probe its caller.");
	}
}
