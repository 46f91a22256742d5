// SPDX-License-Identifier: MIT
#include "cli/diff_runs.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/escape.h"

void run_list_destroy(struct run_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->paths[i]);
}

static int may_be_trace(const struct dirent *entry)
{
	return entry->d_type != DT_DIR &&
	       !matches_any(entry->d_name, (const char *const[]){ ".*", "*.old", NULL });
}

static int is_named_as_trace(const struct dirent *entry)
{
	return may_be_trace(entry) &&
	       matches_any(entry->d_name, (const char *const[]){ "*.pftrace", "*.pftrace.gz",
								 "*.perfetto-trace", NULL });
}

static size_t add_folder(struct run_list *list, const char *path)
{
	struct dirent **entries;
	int count = scandir(path, &entries, is_named_as_trace, alphasort);

	if (!count) {
		free((void *)entries);
		count = scandir(path, &entries, may_be_trace, alphasort);
	}
	if (count < 0) {
		packets_fail_to_open(path);
		return 0;
	}
	for (int i = 0; i < count; i++) {
		if (count <= MAX_RUNS)
			list->paths[list->count++] = xasprintf("%s/%s", path, entries[i]->d_name);
		free(entries[i]);
	}
	free((void *)entries);
	if (count && count <= MAX_RUNS)
		return (size_t)count;
	pr_err("%s has %d traces.\nGive a folder with from 1 to %d.", path, count, MAX_RUNS);
	return 0;
}

size_t run_list_add(struct run_list *list, const char *path)
{
	struct stat status;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return add_folder(list, path);
	list->paths[list->count++] = xasprintf("%s", path);
	return 1;
}

enum likeness { LIKE_EVENTS, LIKE_STACKS, LIKE_KERNEL, LIKE_MACHINE, LIKE_CPUS, LIKENESSES };

/* Each kind of difference is told once. */
static void warn_if_unlike(struct run_list *list, size_t index, enum likeness likeness,
			   const char *first, const char *other)
{
	char *shown[2];

	if (!strcmp(first, other) || list->warned & 1u << likeness)
		return;
	list->warned |= 1u << likeness;
	shown[0] = printable(text_of(first));
	shown[1] = printable(text_of(other));
	pr_warn("the runs were not recorded alike: %s has %s, and %s has %s.", list->paths[0],
		shown[0], list->paths[index], shown[1]);
	free(shown[0]);
	free(shown[1]);
}

struct description {
	char text[160];
};

/* Describes @info in one respect. Of the events, it tells of one that only @info or @other has. */
static struct description describe(const struct trace_info *info, const struct trace_info *other,
				   enum likeness likeness)
{
	struct description result = { "" };
	const size_t room = sizeof(result.text);

	for_each_event_type(type)
		if (likeness == LIKE_EVENTS && !result.text[0] &&
		    rs_events_has(&info->events, type) != rs_events_has(&other->events, type))
			snprintf(result.text, room, "%s%s",
				 rs_events_has(&info->events, type) ? "" : "no ",
				 event_table[type].name);
	for (enum rs_stack_kind kind = 0; kind < RS_STACK_KINDS; kind++)
		if (likeness == LIKE_STACKS &&
		    (info->stack_kinds ^ other->stack_kinds) & 1u << kind)
			snprintf(result.text, room, "%s%s stacks",
				 info->stack_kinds & 1u << kind ? "" : "no ",
				 stack_kind_names[kind]);
	if (likeness == LIKE_STACKS && !result.text[0])
		snprintf(result.text, room, "%u samples a second", info->frequency);
	else if (likeness == LIKE_KERNEL)
		snprintf(result.text, room, "Linux %s", info->system.release);
	else if (likeness == LIKE_MACHINE)
		snprintf(result.text, room, "the architecture %s", info->system.machine);
	else if (likeness == LIKE_CPUS)
		snprintf(result.text, room, "%u CPU%s", info->cpu_limit,
			 info->cpu_limit == 1 ? "" : "s");
	return result;
}

void run_list_inspect(struct run_list *list, size_t index, const struct timeline *timeline)
{
	const struct trace_metadata *metadata = timeline_metadata(timeline);
	const struct trace_info *info = &metadata->info;

	if (trace_metadata_has_loss(metadata))
		pr_warn("%s has gaps where events were lost, so its figures may be too low.",
			list->paths[index]);
	if (!index) {
		list->first = *info;
		list->all_last_for_command = true;
	}
	list->all_last_for_command &= info->lasts_for_command;
	for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
		warn_if_unlike(list, index, likeness, describe(&list->first, info, likeness).text,
			       describe(info, &list->first, likeness).text);
}
