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

/* A function that has a probe's name. */
struct candidate {
	uint64_t address;
	bool is_global, is_ours;
	const struct hazard *label_hazard; /* by the code that it follows */
};

/* What /proc/kallsyms says about a probe's name. */
struct lookup {
	struct text name, module; /* from FUNCTION or MODULE:FUNCTION; empty for a user probe */
	bool is_there, is_exported;
	struct candidate *candidates;
	size_t count;
};

/* Why a function cannot be probed. */
struct refusal {
	const char *cause; /* NULL if it can */
	const char *remedy;
	bool is_a_guess; /* from its name alone */
	bool misses_no_call; /* the function never runs, or is ringside's */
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
	bool has_kasan;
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
	else if (text_is(name, "kasan_report"))
		scan->has_kasan = true;
}

static void consider(struct lookup *lookup, const struct probe *probe, const struct symbol *symbol,
		     const struct scan *scan)
{
	struct text name = symbol->name;
	struct candidate *candidate;

	if (lookup->count && text_starts_with(name, EXPORT_PREFIX)) {
		text_skip(&name, strlen(EXPORT_PREFIX));
		lookup->is_exported |= text_equals(name, lookup->name);
		return;
	}
	if (!lookup->name.size || name.start[0] != lookup->name.start[0] ||
	    (lookup->module.size && !text_equals(symbol->module, lookup->module)))
		return;
	if (probe_is_clone(name.start, lookup->name.start))
		probe_warn_of_clone(probe, name.start);
	if (!text_equals(name, lookup->name))
		return;
	lookup->is_there = true;
	if (!is_code(symbol))
		return;
	lookup->candidates = make_room(lookup->candidates, lookup->count, sizeof(*candidate));
	candidate = &lookup->candidates[lookup->count++];
	*candidate = (struct candidate){
		.address = symbol->address,
		.is_global = isupper(symbol->type),
		.is_ours = text_is(symbol->module, "ringside"),
	};
	if (!candidate->is_global)
		candidate->label_hazard = hazard_of_label(scan->last_global);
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

/* Returns why @candidate cannot be probed; or else sets *@may_be_notrace. */
static struct refusal judge(const struct candidate *candidate, const struct lookup *lookup,
			    const struct scan *scan, bool *may_be_notrace)
{
	const bool is_in_sched = section_holds(&scan->sched, candidate->address);
	const struct hazard *hazard = hazard_of(lookup->name.start);

	if (hazard && hazard->is_only_with_kasan && !scan->has_kasan)
		hazard = NULL;
	if (!hazard && !is_in_sched)
		hazard = candidate->label_hazard;
	if (candidate->is_ours)
		return (struct refusal){ "it is part of ringside, which cannot record itself",
					 "To see what recording costs, use --stacks cpu.",
					 .misses_no_call = true };
	if (hazard && (!hazard->is_only_if_notrace || !scan->has_function_tracer))
		return (struct refusal){ hazard->cause, hazard->remedy,
					 .is_a_guess = hazard->is_only_if_notrace };
	if (section_holds(&scan->init, candidate->address))
		return (struct refusal){ "it runs only at boot, and the kernel has freed it",
					 "To time it, boot with initcall_debug.",
					 .misses_no_call = true };

	/* What modules may call, and what __sched marks, keeps to the rules of C. */
	*may_be_notrace = !hazard && (!scan->has_function_tracer || is_in_sched ||
				      (lookup->is_exported && candidate->is_global));
	return (struct refusal){ 0 };
}

static void warn_of_unprobed(const struct probe *probe, size_t count)
{
	if (count)
		pr_warn("%zu of the functions called '%s' cannot be probed, so their calls are missing.",
			count, probe->function);
}

/* Gives the probe a place at each function of its name that allows one. It fails if none does. */
static int choose_places(struct probe *probe, const struct lookup *lookup, const struct scan *scan)
{
	struct refusal refusal = { "it is data, and not a function",
				   .remedy = "Probe a function that uses it." };
	size_t unprobed = 0;

	if (lookup->count > 1 && !lookup->candidates[0].address)
		return fail(
			"the kernel has several functions called '%s', and hides their addresses.\n"
			"Allow root to see them: sysctl kernel.kptr_restrict=1",
			probe->function);
	for (size_t i = 0; i < lookup->count; i++) {
		struct probe_place place = { 0 };

		refusal = judge(&lookup->candidates[i], lookup, scan, &place.may_be_notrace);
		if (lookup->count > 1)
			place.address = lookup->candidates[i].address;
		if (!refusal.cause)
			*probe_add_place(probe) = place;
		else if (!refusal.misses_no_call)
			unprobed++;
	}
	if (probe->place_count) {
		warn_of_unprobed(probe, unprobed);
		return 0;
	}
	if (refusal.is_a_guess)
		return fail(
			"cannot probe '%s': by its name, %s.\n"
			"%s With CONFIG_DYNAMIC_FTRACE=y, the kernel itself tells what is safe.",
			probe->function, refusal.cause, refusal.remedy);
	return refuse(probe, refusal.cause, refusal.remedy);
}

static FILE *open_kallsyms(void)
{
	FILE *file = fopen(KALLSYMS, "re");

	if (!file)
		pr_err("cannot open " KALLSYMS " for --probe: %s.\n"
		       "Mount /proc, and build the kernel with CONFIG_KPROBES=y.",
		       strerror(errno));
	return file;
}

int kernel_probe_match(struct name_matches *matches)
{
	const bool names_module = strchr(matches->pattern, ':');
	FILE *file = open_kallsyms();
	struct symbol symbol;
	char name[sizeof(symbol.line)];

	if (!file)
		return -1;
	while (read_symbol(file, &symbol)) {
		if (!is_code(&symbol) || text_is(symbol.module, "ringside"))
			continue;
		if (!names_module) {
			name_matches_consider(matches, symbol.name.start);
		} else if (symbol.module.size) {
			snprintf(name, sizeof(name), "%.*s:%s", (int)symbol.module.size,
				 symbol.module.start, symbol.name.start);
			name_matches_consider(matches, name);
		}
	}
	fclose(file);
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
	file = open_kallsyms();
	if (!file)
		return -1;

	while (read_symbol(file, &symbol)) {
		advance(&scan, &symbol);
		for (size_t i = 0; i < count; i++)
			consider(&lookups[i], &probes[i], &symbol, &scan);
	}
	for (size_t i = 0; i < count; i++) {
		if (probe_is_user(&probes[i]))
			continue;
		probe_begin_step(&probes[i]);
		if (lookups[i].is_there)
			result |= probe_end_step(&probes[i],
						 choose_places(&probes[i], &lookups[i], &scan));
		else
			result |= probe_end_step(&probes[i], fail_unknown(&probes[i], file));
		free(lookups[i].candidates);
	}
	fclose(file);
	return result;
}

/* Explains the errno with which the module refused the probe, and returns -1. */
static int fail_refused(const struct probe *probe, int error)
{
	switch (error) {
	case ENOSPC:
		return probe_fail_too_many(probe);
	case ENOPKG:
		return probe_fail_unsupported(probe, "kprobes", "CONFIG_KPROBES");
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

int kernel_probe_attach(struct probe *probe, uint8_t number, struct control *control,
			uint64_t token)
{
	size_t refused = 0;

	for (size_t i = 0; i < probe->place_count; i++) {
		const struct probe_place *place = &probe->places[i];
		const int error = control_probe_kernel(control, token, number, probe->function,
						       place->address, place->may_be_notrace);

		if (error)
			refused++;
		if (refused == probe->place_count || error == ENOSPC || error == ENOMEM)
			return fail_refused(probe, error);
	}
	warn_of_unprobed(probe, refused);
	return 0;
}
