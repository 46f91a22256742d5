// SPDX-License-Identifier: MIT
/* ringside status: shows the running captures, or else the last one, and the black box. */
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/units.h"
#include "cli/capture_choice.h"
#include "model/syscalls.h"

/* The captures to show. If none is running, the first describes the last one to end. */
struct overview {
	struct module_status captures[RS_MAX_CAPTURES];
	size_t count;
};

static void put_events(struct json *object, const struct rs_event_set *events)
{
	struct json list = json_begin_array(object, "events", JSON_INLINE);

	for_each_event_type(type)
		if (rs_events_has(events, type))
			json_put_string(&list, NULL, event_table[type].name);
	json_end(&list);
}

static void put_number_or_null(struct json *object, const char *key, bool has_one, uint64_t number)
{
	if (has_one)
		json_put_uint(object, key, number);
	else
		json_put_null(object, key);
}

static void put_name_and_window(struct json *object, const struct module_status *status)
{
	json_put_string(object, "name", status->label.name[0] ? status->label.name : NULL);
	put_number_or_null(object, "window_ns", status->label.is_flight && status->is_running,
			   status->window);
}

static void put_captures(struct json *object, const struct overview *overview)
{
	struct json list = json_begin_array(object, "captures", JSON_ROWS);

	for (size_t i = 0; i < overview->count && overview->captures[i].is_running; i++) {
		const struct module_status *status = &overview->captures[i];
		const struct rs_cpu_count total = module_status_total(status);
		struct json row = json_begin_object(&list, NULL, JSON_INLINE);

		put_name_and_window(&row, status);
		put_number_or_null(&row, "collector_pid", status->label.owner, status->label.owner);
		json_put_uint(&row, "total_recorded", total.recorded);
		json_put_uint(&row, "total_lost", total.lost);
		json_end(&row);
	}
	json_end(&list);
}

static void put_box(struct json *parent, const struct rs_box_status *box)
{
	struct json object;

	if (!box->size) {
		json_put_null(parent, "blackbox");
		return;
	}
	object = json_begin_object(parent, "blackbox", JSON_INLINE);
	json_put_uint(&object, "bytes", box->size);
	put_number_or_null(&object, "address", box->is_reserved, box->address);
	put_number_or_null(&object, "window_ns", box->is_recording, box->window);
	json_put_uint(&object, "crashes", box->held);
	json_put_uint(&object, "total_recorded", box->recorded);
	json_put_uint(&object, "total_lost", box->lost);
	put_events(&object, &box->events);
	json_end(&object);
}

static void print_json(const struct overview *overview)
{
	const struct module_status *status = &overview->captures[0];
	struct json out = json_output(stdout);
	struct json object = json_begin_object(&out, NULL, JSON_OUTER);
	struct json list;

	json_put_bool(&object, "running", status->is_running);
	json_put_bool(&object, "recording", status->is_running && !status->stop_time);
	put_number_or_null(&object, "pid", status->is_running && status->label.owner,
			   status->label.owner);
	json_put_bool(&object, "failed", !status->is_running && status->failed);
	json_put_bool(&object, "flight", status->label.is_flight);
	json_put_bool(&object, "fast_clock", status->is_running && status->uses_counter);
	json_put_uint(&object, "buffer_bytes", status->ring_size);
	put_events(&object, &status->events);

	list = json_begin_array(&object, "cpus", JSON_SPREAD_ROWS);
	for (size_t i = 0; i < status->cpu_count; i++) {
		struct json row = json_begin_object(&list, NULL, JSON_INLINE);

		json_put_uint(&row, "cpu", status->cpus[i].cpu);
		json_put_uint(&row, "recorded", status->cpus[i].recorded);
		json_put_uint(&row, "lost", status->cpus[i].lost);
		json_end(&row);
	}
	json_end(&list);
	put_name_and_window(&object, status);
	put_captures(&object, overview);
	put_box(&object, &status->box);
	json_end(&object);
}

/* Lists the chosen system calls. If the choice began from all of them, lists those left out. */
static void print_calls(const struct rs_calls *calls)
{
	const bool has_others = calls->is_chosen[RS_OTHER_CALLS];

	printf("System calls:%s", has_others ? " all but" : "");
	for (uint16_t call = 0; call < RS_OTHER_CALLS; call++)
		if (calls->is_chosen[call] != has_others)
			printf(" %s", syscall_name(call).text);
	printf("\n");
}

/* Names a whole group where it can, and otherwise single events. */
static void print_events(const struct module_status *status, struct rs_event_set events)
{
	const struct rs_event_set unavailable = module_status_unavailable(status);
	struct rs_event_set left = { 0 };

	for_each_event_type(type)
		if (rs_events_has(&events, type) &&
		    strcmp(event_table[type].group, GROUP_ALWAYS) != 0)
			rs_events_add(&left, type);
	printf("Events: ");
	if (rs_events_empty(left))
		printf("only the names of threads");
	for_each_event_type(type) {
		const struct rs_event_set group =
			rs_events_andnot(events_in_group(event_table[type].group), unavailable);

		if (!rs_events_has(&left, type))
			continue;
		if (rs_events_subset(group, events)) {
			fputs(event_table[type].group, stdout);
			left = rs_events_andnot(left, group);
		} else {
			fputs(event_table[type].name, stdout);
			rs_events_remove(&left, type);
		}
		if (!rs_events_empty(left))
			putchar(',');
	}
	printf("\n");
}

static void print_owner(const struct module_status *status)
{
	const struct rs_capture_label *label = &status->label;
	const char *nothing = status->box.is_recording ? "No capture is running" :
							 "Nothing is being recorded";

	if (status->is_running && label->name[0])
		printf("%s: ", label->name);
	if (!status->is_running)
		printf("%s.%s\n", nothing, status->cpu_count ? " The last capture:" : "");
	else if (!label->owner)
		printf("The module is recording by itself, for the next 'ringside record' to adopt.\n");
	else if (status->stop_time)
		printf("Recording has stopped, and process %u is finishing the file.\n",
		       label->owner);
	else if (label->is_flight)
		printf("Process %u is recording into memory, for 'ringside snapshot'. It holds the last %s.\n",
		       label->owner, format_duration(status->window).text);
	else
		printf("Process %u is recording.\n", label->owner);
}

static void print_exit_report(const struct module_status *status)
{
	putchar('\n');
	if (status->failed)
		printf("It failed: ");
	if (status->exit_report[0])
		fputs(status->exit_report, stdout);
	else
		printf("its collector died before the file was finished.\n");
}

static void print_capture(const struct module_status *status)
{
	print_owner(status);
	if (!status->cpu_count)
		return;

	print_events(status, status->events);
	/* System calls are listed only if some are left out. */
	if (rs_events_has(&status->events, RS_SYSCALL_ENTRY) &&
	    memchr(&status->calls, false, sizeof(status->calls)))
		print_calls(&status->calls);
	if (status->is_running && status->uses_counter)
		printf("Clock: the CPU's counter\n");
	else if (status->is_running)
		printf("Clock: the kernel's, which costs more\n");
	printf("Buffer: %s for each CPU\n\n", format_size(status->ring_size).text);
	printf("%4s %15s %15s\n", "CPU", "Recorded", "Lost");
	for (size_t i = 0; i < status->cpu_count; i++)
		printf("%4u %15s %15s\n", status->cpus[i].cpu,
		       format_count(status->cpus[i].recorded).text,
		       format_count(status->cpus[i].lost).text);
	if (!status->is_running)
		print_exit_report(status);
}

static void print_box(const struct module_status *status)
{
	const struct rs_box_status *box = &status->box;

	printf("\nThe black box has %s ", format_size(box->size).text);
	if (box->is_reserved)
		printf("at %#llx", (unsigned long long)box->address);
	else
		printf("of ordinary memory, which a reset loses");
	if (box->is_recording)
		printf(". It holds the last %s.\n", format_duration(box->window).text);
	else
		printf(". It has stopped.\n");
	print_events(status, box->events);
	if (box->held)
		printf("It keeps %s until saved with: ringside recover\n",
		       box->held > 1 ? "two crashes" : "a crash");
}

static void print_text(const struct overview *overview)
{
	for (size_t i = 0; i < overview->count; i++) {
		if (i)
			putchar('\n');
		print_capture(&overview->captures[i]);
	}
	if (overview->captures[0].box.size)
		print_box(&overview->captures[0]);
}

/* Adds the capture @id, unless it has just ended. */
static int add_capture(struct overview *overview, struct control *control, uint32_t id)
{
	struct module_status *status = &overview->captures[overview->count];

	if (control_status(control, id, status))
		return -1;
	if (status->is_running || !id)
		overview->count++;
	else
		module_status_destroy(status);
	return 0;
}

static int gather(struct overview *overview, struct control *control,
		  const struct module_status *all, const char *name)
{
	const struct rs_capture_label *named = name ? choose_capture(all, name, false) : NULL;

	if (name && (!named || add_capture(overview, control, named->id)))
		return -1;
	/* A viewer such as `ringside top` comes last, so that the JSON describes a real capture. */
	for (int is_viewer = 0; is_viewer <= 1 && !name; is_viewer++)
		for (size_t i = 0; i < all->capture_count; i++)
			if (all->captures[i].is_viewer == is_viewer &&
			    add_capture(overview, control, all->captures[i].id))
				return -1;
	if (!overview->count)
		return add_capture(overview, control, 0);
	return 0;
}

static int run_status(int argc, char **argv)
{
	struct overview *overview;
	struct module_status all;
	struct control *control;
	const char *name = NULL;
	bool json = false;
	int result;

	if (parse_capture_options(&status_command, argc, argv, &name, &json))
		return EXIT_USAGE;
	control = open_module(&all);
	if (!control)
		return EXIT_FAILURE;
	overview = xcalloc(1, sizeof(*overview));
	result = gather(overview, control, &all, name);
	if (!result && json)
		print_json(overview);
	else if (!result)
		print_text(overview);
	for (size_t i = 0; i < overview->count; i++)
		module_status_destroy(&overview->captures[i]);
	free(overview);
	module_status_destroy(&all);
	control_close(control);
	return exit_status_of(result);
}

const struct subcommand status_command = {
	.name = "status",
	.summary = "show who is recording, and each CPU's counts",
	.run = run_status,
	.help = "Usage: ringside status [--name NAME] [--json]\n"
		"\n"
		"Shows each running capture, or else the last one: its events, and how many each CPU\n"
		"has recorded and lost. It says how far back the black box and each flight recorder go.\n"
		"\n" NAME_HELP "\n"
		"Example:\n"
		"  ringside status --json | jq '[.cpus[].lost] | add'\n",
};
