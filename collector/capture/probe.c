// SPDX-License-Identifier: MIT
/* Parses --probe, and hands the rest to kernel_probe.c or user_probe.c. */
#include "capture/probe.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "capture/kernel_probe.h"
#include "capture/leak_probes.h"
#include "capture/user_probe.h"

#define MAX_KERNEL_NAME 127

static bool has_prefix(const char *text, const char *prefix)
{
	return !strncasecmp(text, prefix, strlen(prefix));
}

int probe_parse(struct probe *probe, const char *text)
{
	bool has_place = has_prefix(text, "kernel:");
	struct text rest = text_of(text);
	int longest = MAX_KERNEL_NAME;

	*probe = (struct probe){ .text = text, .is_static = has_prefix(text, "usdt:") };
	text_split(&rest, ':');
	if (has_prefix(text, "user:") || probe->is_static) {
		probe->file = text_split(&rest, ':');
		has_place = probe->file.size != 0;
		longest = MAX_FUNCTION_NAME;
	}
	probe->function = rest.start;
	if (probe->is_static && (!has_place || !strchr(rest.start, ':')))
		return fail("--probe '%s' is not usdt:PATH:PROVIDER:NAME.\n"
			    "A program's probes are shown by: readelf -n PATH",
			    text);
	if (!has_place || !rest.size)
		return fail("--probe '%s' does not say where the function is.\n"
			    "Give kernel:FUNCTION or user:PATH:FUNCTION.",
			    text);
	if (rest.size > (size_t)longest)
		return fail("the name in --probe '%.40s...' is too long.\nIt may have %d bytes.",
			    text, longest);
	return 0;
}

void probe_destroy(struct probe *probe)
{
	if (probe->pattern || probe->is_for_leaks)
		free((char *)probe->text);
}

struct probe_place *probe_add_place(struct probe *probe)
{
	probe->places = make_room(probe->places, probe->place_count, sizeof(*probe->places));
	probe->places[probe->place_count] = (struct probe_place){ 0 };
	return &probe->places[probe->place_count++];
}

void probe_begin_step(const struct probe *probe)
{
	soften_errors(probe->pattern);
}

int probe_end_step(struct probe *probe, int result)
{
	soften_errors(false);
	if (!result || !probe->pattern)
		return result;
	probe->is_skipped = true;
	return 0;
}

int probe_locate(struct probe *probe, const struct programs *programs)
{
	int result;

	if (!probe_is_user(probe))
		return 0;
	probe_begin_step(probe);
	result = user_probe_locate(probe, programs);
	if (!result)
		result = leak_probe_adapt(probe);
	return probe_end_step(probe, result);
}

static void drop_places(struct probe *probe)
{
	for (size_t i = 0; i < probe->place_count && probe_is_user(probe); i++) {
		close(probe->places[i].fd);
		sites_destroy(&probe->places[i].sites);
	}
	free(probe->places);
	probe->places = NULL;
	probe->place_count = 0;
}

int probe_attach(struct probe *probe, uint8_t number, struct control *control, uint64_t token)
{
	int result = 0;

	probe_begin_step(probe);
	if (!probe->is_skipped && probe_is_user(probe))
		result = user_probe_attach(probe, number, control, token);
	else if (!probe->is_skipped)
		result = kernel_probe_attach(probe, number, control, token);
	drop_places(probe);
	return probe_end_step(probe, result);
}
