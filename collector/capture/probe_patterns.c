// SPDX-License-Identifier: MIT
#include "capture/probe_patterns.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/escape.h"
#include "capture/kernel_probe.h"
#include "capture/user_probe.h"

bool name_matches_consider(struct name_matches *matches, const char *name)
{
	/* These are parts of functions, or the padding before them. */
	static const char *const no_functions[] = { "*.cold", "*.cold.*", "__pfx_*", "__cfi_*",
						    NULL };

	if (!strcmp(matches->pattern, name))
		matches->is_a_name = true;
	if (fnmatch(matches->pattern, name, 0) || matches_any(name, no_functions))
		return false;
	for (size_t i = 0; i < matches->count; i++)
		if (!strcmp(matches->names[i], name))
			return true;
	if (matches->count < ARRAY_SIZE(matches->names))
		matches->names[matches->count++] = xasprintf("%s", name);
	return true;
}

static int fail_too_many(const struct probe *pattern, const struct name_matches *matches)
{
	char *example = printable(text_of(matches->names[matches->count - 1]));

	pr_err("with all that --probe '%s' matches, such as '%s', there would be over %d probes.\n"
	       "Give a narrower pattern.",
	       pattern->text, example, RS_MAX_PROBES);
	free(example);
	return -1;
}

/* Appends the probe that @pattern makes of @name, unless it is there already. */
static int add_match(struct probe *probes, size_t *count, const struct probe *pattern,
		     const char *name)
{
	char *text = xasprintf("%.*s%s", (int)(pattern->function - pattern->text), pattern->text,
			       name);
	struct probe probe;
	bool is_new = true;

	for (size_t i = 0; i < *count; i++)
		is_new &= strcmp(probes[i].text, text) != 0;
	if (!is_new || *count == RS_MAX_PROBES || probe_parse(&probe, text)) {
		free(text);
		return is_new ? -1 : 0;
	}
	probe.pattern = pattern->text;
	probes[(*count)++] = probe;
	return 0;
}

static int expand(struct probe *probes, size_t *count, const struct probe *pattern)
{
	struct name_matches matches = { .pattern = pattern->function };
	int result;

	if (probe_is_user(pattern))
		result = user_probe_match(pattern, &matches);
	else
		result = kernel_probe_match(&matches);
	if (!result && matches.is_a_name)
		result = add_match(probes, count, pattern, pattern->function);
	else if (!result && !matches.count)
		result = fail("--probe '%s' matches nothing.\nCheck the pattern against %s.",
			      pattern->text,
			      probe_is_user(pattern) ? "nm, or readelf -n" : "/proc/kallsyms");
	for (size_t i = 0; i < matches.count && !result && !matches.is_a_name; i++) {
		result = add_match(probes, count, pattern, matches.names[i]);
		if (result && *count == RS_MAX_PROBES)
			fail_too_many(pattern, &matches);
	}
	for (size_t i = 0; i < matches.count; i++)
		free(matches.names[i]);
	return result;
}

int probes_expand(struct probe probes[RS_MAX_PROBES], size_t *count)
{
	struct probe patterns[RS_MAX_PROBES];
	size_t pattern_count = 0, kept = 0;

	for (size_t i = 0; i < *count; i++) {
		if (strpbrk(probes[i].function, "*?["))
			patterns[pattern_count++] = probes[i];
		else
			probes[kept++] = probes[i];
	}
	*count = kept;
	for (size_t i = 0; i < pattern_count; i++)
		if (expand(probes, count, &patterns[i]))
			return -1;
	return 0;
}

void probes_destroy(struct probe *probes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		probe_destroy(&probes[i]);
}

int probes_check_patterns(const struct probe *probes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		bool has_any = !probes[i].is_skipped;

		for (size_t other = 0; other < count; other++)
			has_any |= probes[other].pattern == probes[i].pattern &&
				   !probes[other].is_skipped;
		if (!has_any)
			return fail(
				"nothing that --probe '%s' matches can be probed.\nSee the warnings above.",
				probes[i].pattern);
	}
	return 0;
}
