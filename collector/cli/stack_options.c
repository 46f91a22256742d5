// SPDX-License-Identifier: MIT
/* Parses --stacks, --frequency, --unwind and --probe. */
#include "cli/stack_options.h"

#include <strings.h>

#include "cli/values.h"
#include "event/event.h"
#include "symbols/libdw.h"

/* 100 Hz would keep step with work that comes every 10 ms. */
#define DEFAULT_FREQUENCY 99
#define DEFAULT_COPY_SIZE (8u << 10)
#define MIN_COPY_SIZE 256
#define DEFAULT_MIN_WAIT_NS NS_PER_MS

int stack_options_take_kinds(struct stack_options *options, const char *list)
{
	struct text item = next_in_list(&list);

	do {
		const int kind = parse_choice("kind of stack", item, stack_kind_names,
					      RS_STACK_KINDS);

		if (kind < 0)
			return -1;
		options->config.kinds |= 1u << kind;
		item = next_in_list(&list);
	} while (item.size);
	return 0;
}

int stack_options_take_frequency(struct stack_options *options, const char *text)
{
	const size_t digits = strspn(text, "0123456789");
	const char *unit = text + digits + strspn(text + digits, " ");

	options->config.frequency = (uint32_t)parse_count(text, digits, RS_MAX_FREQUENCY);
	if (!options->config.frequency || (*unit && strcasecmp(unit, "Hz") != 0))
		return fail(
			"--frequency '%s' is not a number of samples a second.\nGive from 1 to %u.",
			text, RS_MAX_FREQUENCY);
	return 0;
}

int stack_options_take_unwinding(struct stack_options *options, const char *text)
{
	enum { UNWIND_FP, UNWIND_DWARF };
	static const char *const ways[] = { [UNWIND_FP] = "fp", [UNWIND_DWARF] = "dwarf" };
	struct text rest = text_of(text);
	const int way = parse_choice("way to --unwind", text_split(&rest, ':'), ways,
				     ARRAY_SIZE(ways));
	uint64_t size = DEFAULT_COPY_SIZE;

	if (way < 0)
		return -1;
	options->has_unwinding = true;
	if (way == UNWIND_FP) {
		if (rest.size)
			return fail("--unwind fp takes no size.\nLeave out ':%s'.", rest.start);
		options->config.copy_size = 0;
		return 0;
	}

	if (libdw_require("--unwind dwarf"))
		return -1;
	if (rest.size && parse_bounded_size("--unwind dwarf:", rest.start, MIN_COPY_SIZE,
					    RS_MAX_STACK_COPY, &size))
		return -1;
	options->config.copy_size = (uint32_t)size;
	return 0;
}

int stack_options_take_probe(struct stack_options *options, const char *text)
{
	/* A probe that is given twice is added once. */
	for (size_t i = 0; i < options->probe_count; i++)
		if (!strcmp(options->probes[i].text, text))
			return 0;
	if (options->probe_count == RS_MAX_PROBES)
		return fail("there can be at most %d probes.\nLeave some out.", RS_MAX_PROBES);
	return probe_parse(&options->probes[options->probe_count++], text);
}

static void choose_unwinding(struct rs_stack_config *config)
{
	if (libdw_load())
		config->copy_size = DEFAULT_COPY_SIZE;
	else
		pr_warn("libdw cannot be loaded, so stacks will follow frame pointers.\n"
			"Install elfutils' libdw, or give: --unwind fp");
}

int stack_options_complete(struct stack_options *options)
{
	struct rs_stack_config *config = &options->config;

	if (options->follows_leaks)
		config->kinds |= 1u << RS_STACK_PROBE;
	if (config->frequency && !stack_options_have(options, RS_STACK_CPU))
		return fail(
			"--frequency is that of samples, but there are none.\nAdd: --stacks cpu");
	if (options->has_min_wait && !(config->kinds & WAIT_STACK_KINDS))
		return fail(
			"--min-wait limits the stacks of waits, but there are none.\nAdd: --stacks offcpu");
	if (options->has_unwinding && !config->kinds)
		return fail(
			"--unwind says how to take stacks, but there are none.\nAdd, for example: --stacks cpu");
	if (stack_options_have(options, RS_STACK_PROBE) && !options->probe_count &&
	    !options->follows_leaks)
		return fail("--stacks probe takes a stack at each probe, but there is none.\n"
			    "Add one, as in: --probe kernel:vfs_read");

	if (!config->frequency)
		config->frequency = DEFAULT_FREQUENCY;
	if (!options->has_min_wait)
		options->min_wait = DEFAULT_MIN_WAIT_NS;
	if (!options->has_unwinding && config->kinds && WITH_LIBDW)
		choose_unwinding(config);
	return 0;
}
