// SPDX-License-Identifier: MIT
/*
 * libbabeltrace2 shows a trace's classes only as its messages arrive. What must be known before
 * the first event, and across traces, is therefore read from the metadata's text.
 */
#if WITH_BABELTRACE
#include "import/lttng/metadata.h"

#include <stdio.h>
#include <stdlib.h>

#define SPACES " \t\r\n"

/* Returns an entry of the "env" block of the trace that has @stream, or NULL. */
static const bt_value *env_value(const bt_stream *stream, const char *name)
{
	return bt_trace_borrow_environment_entry_value_by_name_const(
		bt_stream_borrow_trace_const(stream), name);
}

static const char *env_text(const bt_stream *stream, const char *name)
{
	const bt_value *value = env_value(stream, name);

	if (!value || !bt_value_is_string(value))
		return "";
	return bt_value_string_get(value);
}

static int64_t env_number(const bt_stream *stream, const char *name)
{
	const bt_value *value = env_value(stream, name);

	if (!value || !bt_value_is_signed_integer(value))
		return 0;
	return bt_value_integer_signed_get(value);
}

/* Before 2.7.1, LTTng forgot to subtract MAX_RT_PRIO in a wakeup. */
static bool has_raw_wakeups(const bt_stream *stream)
{
	const int64_t minor = env_number(stream, "tracer_minor");

	if (env_number(stream, "tracer_major") != 2)
		return false;
	return minor < 7 || (minor == 7 && !env_number(stream, "tracer_patchlevel"));
}

bool metadata_is_kernel(const bt_stream *stream)
{
	return !strcmp(env_text(stream, "domain"), "kernel") ||
	       !strcmp(env_text(stream, "tracer_name"), "lttng-modules");
}

/* Makes @class a slice's @type, if its name ends in @suffix and the other end exists too. */
static void try_as_slice(struct event_class *class, enum te_type type, const char *suffix,
			 const char *other_suffix, const char *metadata)
{
	const size_t size = strlen(class->full_name);
	size_t stem;
	char *other;

	if (size <= strlen(suffix))
		return;
	stem = size - strlen(suffix);
	if (strcmp(class->full_name + stem, suffix) != 0)
		return;
	other = xasprintf("\"%.*s%s\"", (int)stem, class->full_name, other_suffix);
	if (strstr(metadata, other)) {
		class->type = type;
		class->name.size = stem;
	}
	free(other);
}

void metadata_read_class(struct event_class *class, const bt_event *event, const char *metadata)
{
	const bt_stream *stream = bt_event_borrow_stream_const(event);

	class->full_name = bt_event_class_get_name(bt_event_borrow_class_const(event));
	if (!class->full_name)
		class->full_name = "event";
	class->name = text_of(class->full_name);
	class->type = TE_INSTANT;
	class->is_kernel = metadata_is_kernel(stream);
	class->vpid = (uint32_t)env_number(stream, "vpid");
	copy_text(class->procname, sizeof(class->procname), env_text(stream, "procname"), SIZE_MAX);

	if (class->is_kernel) {
		class->conversion = lttng_find_conversion(class->full_name);
		return;
	}
	try_as_slice(class, TE_SLICE_BEGIN, "_entry", "_exit", metadata);
	try_as_slice(class, TE_SLICE_END, "_exit", "_entry", metadata);
	try_as_slice(class, TE_SLICE_BEGIN, "_begin", "_end", metadata);
	try_as_slice(class, TE_SLICE_END, "_end", "_begin", metadata);
}

/* Notes that the event @name was turned on. Any other text has no effect, unless it has a colon. */
static void note_event(struct lttng *lttng, struct trace_info *info, const char *name)
{
	const struct conversion *conversion;

	/* A user event is called PROVIDER:NAME. */
	if (strchr(name, ':')) {
		rs_events_add(&info->events, RS_MARKER);
		return;
	}
	conversion = lttng_find_conversion(name);
	if (conversion)
		rs_events_add(&info->events, conversion->type);
	if (!strcmp(name, "sched_waking"))
		lttng->has_waking = true;
	if (!strcmp(name, "lttng_statedump_process_state"))
		lttng->awaits_dump = true;
}

/*
 * Finds the next "@key = WORD" in *@text, moves *@text past it, and copies the word to @word.
 * Returns false if there is none.
 */
static bool next_bare_value(const char **text, const char *key, char *word, size_t room)
{
	while ((*text = strstr(*text, key))) {
		const char *at = *text + strlen(key);

		at += strspn(at, SPACES);
		*text = at;
		if (*at != '=')
			continue;
		at += 1 + strspn(at + 1, SPACES);
		copy_text(word, room, at, strcspn(at, ";\"" SPACES));
		return true;
	}
	return false;
}

/* An integer may have an order of its own, so this looks only after the start of a trace's block. */
static bool is_big_endian(const char *metadata)
{
	const char *at = strstr(metadata, "trace {");
	char order[16];

	if (!at || !next_bare_value(&at, "byte_order", order, sizeof(order)))
		return false;
	return !strcmp(order, "be") || !strcmp(order, "network");
}

void metadata_read_events(struct lttng *lttng, struct trace_info *info, const char *metadata)
{
	struct text rest = text_of(metadata);
	char name[128];

	/* Each event's name is there in quotes, so this looks at every quoted string. */
	text_split(&rest, '"');
	while (rest.size) {
		const struct text quoted = text_split(&rest, '"');

		copy_text(name, sizeof(name), quoted.start, quoted.size);
		note_event(lttng, info, name);
		text_split(&rest, '"');
	}
	/* Up to LTTng 2.1, the kernel's had no quotes. */
	for (const char *at = metadata; next_bare_value(&at, "name", name, sizeof(name));)
		note_event(lttng, info, name);
	lttng->is_big_endian = is_big_endian(metadata);
	lttng->has_switches = rs_events_has(&info->events, RS_SWITCH);
}

void metadata_read_system(struct lttng *lttng, struct trace_info *info, const bt_stream *stream)
{
	struct utsname *system = &info->system;
	unsigned int major, minor = 0;
	char *rest;

	copy_text(system->sysname, sizeof(system->sysname), "Linux", SIZE_MAX);
	if (!system->nodename[0])
		copy_text(system->nodename, sizeof(system->nodename), env_text(stream, "hostname"),
			  SIZE_MAX);
	if (!metadata_is_kernel(stream))
		return;

	lttng->has_raw_wakeups = has_raw_wakeups(stream);
	copy_text(system->version, sizeof(system->version), env_text(stream, "kernel_release"),
		  SIZE_MAX);
	major = (unsigned int)strtoul(system->version, &rest, 10);
	if (*rest)
		minor = (unsigned int)strtoul(rest + 1, &rest, 10);
	lttng->kernel_version = LINUX_VERSION(major, minor);

	/* Perfetto decodes prev_state by the release, and we write the states of 4.14 and later. */
	if (lttng->kernel_version >= LINUX_VERSION(4, 14) && *rest == '.')
		snprintf(system->release, sizeof(system->release), "%.50s", system->version);
	else
		snprintf(system->release, sizeof(system->release), "4.14.0 (%.50s)",
			 system->version);
}

/* Writes the 36 characters of a UUID, and a NUL. */
static void format_uuid(char *to, const uint8_t *uuid)
{
	for (size_t i = 0; i < 16; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			*to++ = '-';
		to += snprintf(to, 3, "%02x", uuid[i]);
	}
}

/* We keep the times of LTTng's monotonic clock. Its UUID is the boot's id. */
int64_t metadata_read_clock(struct trace_info *info, const bt_stream *stream, int64_t time)
{
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream));
	int64_t origin;

	/* In our traces a time of 0 means "none", so the first event must come after the origin. */
	if (!clock || bt_clock_class_cycles_to_ns_from_origin(clock, 0, &origin) || origin >= time)
		origin = time - 1;
	if (clock && bt_clock_class_get_uuid(clock))
		format_uuid(info->boot_id, bt_clock_class_get_uuid(clock));
	info->start_time = (uint64_t)time - (uint64_t)origin;
	info->start_monotonic = info->start_time;
	info->start_realtime = (uint64_t)MAX(time, 0);
	return origin;
}
#endif
