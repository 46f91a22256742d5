// SPDX-License-Identifier: MIT
/* ringside doctor: checks all that a capture needs of a board, and changes nothing. */
#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/optional.h"
#include "base/units.h"
#include "capture/device.h"
#include "capture/selection.h"
#include "cli/cli.h"
#include "cli/findings.h"
#include "system/kernel_info.h"
#include "system/modprobe.h"
#include "system/module_file.h"
#include "system/tracefs.h"
#include "uapi/version.h"

static const struct kernel_option {
	const char *name;
	enum verdict if_off;
	const char *purpose; /* what needs it */
	const char *to_set; /* itself, or what selects it if it has no prompt */
} kernel_options[] = {
	{ "MODULES", VERDICT_PROBLEM, "the module", "MODULES" },
	{ "TRACEPOINTS", VERDICT_PROBLEM, "the module",
	  "FTRACE=y and CONFIG_ENABLE_DEFAULT_TRACERS" },
	{ "NET", VERDICT_PROBLEM, "the module", "NET" },
	{ "BLOCK", VERDICT_NOTE, "the group block", "BLOCK" },
	{ "PERF_EVENTS", VERDICT_NOTE, "the group fault, --pmu or any SYSTEM:EVENT",
	  "PERF_EVENTS" },
	{ "KALLSYMS", VERDICT_NOTE, "naming kernel functions", "KALLSYMS" },
};

static void check_collector(struct findings *findings)
{
	findings_add(findings, "collector", VERDICT_OK, "ringside " RS_VERSION ", on Linux %s.",
		     kernel_release());
	for (const struct optional_library *each = optional_libraries;
	     each < optional_libraries + LIBRARIES; each++)
		if (!each->is_built_in)
			findings_add(findings, "collector", VERDICT_NOTE,
				     "built without %s, so there is no %s.\n"
				     "To have it, rebuild with: make collector %s=yes",
				     each->name, each->features, each->make_variable);
}

/* Returns whether this process may trace. */
static bool check_permission(struct findings *findings)
{
	const unsigned int problems = findings->problems;

	if (!has_capability(CAP_SYS_ADMIN))
		findings_add(findings, "permission", VERDICT_PROBLEM,
			     "tracing needs CAP_SYS_ADMIN, outside any user namespace.\n"
			     "Run ringside as root, for example with sudo.");
	else if (!is_in_first_pid_namespace())
		findings_add(findings, "permission", VERDICT_PROBLEM,
			     "this process is in a pid namespace of its own.\n"
			     "Run ringside on the host, or share the host's pids.");
	else
		findings_add(findings, "permission", VERDICT_OK, "this process may trace.");
	return findings->problems == problems;
}

static void check_kernel_config(struct findings *findings)
{
	const unsigned int count = findings->count;
	char *path, *config = kernel_config(&path);

	if (!config) {
		findings_add(findings, "options", VERDICT_NOTE,
			     "not checked: there is no /proc/config.gz or /boot/config-%s.\n"
			     "Run: sudo modprobe configs, or build with CONFIG_IKCONFIG_PROC=y",
			     kernel_release());
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(kernel_options); i++) {
		const struct kernel_option *option = &kernel_options[i];

		if (!config_has(config, option->name))
			findings_add(findings, "options", option->if_off,
				     "CONFIG_%s is off, and %s needs it.\n"
				     "Rebuild the kernel with CONFIG_%s=y.",
				     option->name, option->purpose, option->to_set);
	}
	if (findings->count == count)
		findings_add(findings, "options", VERDICT_OK, "%s has all that ringside uses.",
			     path);
	free(config);
	free(path);
}

/* Returns whether the lockdown mode allows tracing. */
static bool check_lockdown(struct findings *findings)
{
	static const char *const texts[] = {
		[LOCKDOWN_UNKNOWN] =
			"none is shown: the kernel has none, or securityfs is unmounted.",
		[LOCKDOWN_NONE] = "off.",
		[LOCKDOWN_INTEGRITY] = "integrity, which allows tracing by a signed module.",
		[LOCKDOWN_CONFIDENTIALITY] = ("confidentiality, which forbids tracing.\n"
					      "Boot with lockdown=integrity, or without lockdown."),
	};
	const enum lockdown lockdown = kernel_lockdown();
	const bool allows = lockdown != LOCKDOWN_CONFIDENTIALITY;

	findings_add(findings, "lockdown", allows ? VERDICT_OK : VERDICT_PROBLEM, "%s",
		     texts[lockdown]);
	return allows;
}

/* Adds the text @failure as a finding and frees it. Returns false if it is NULL. */
static bool add_failure(struct findings *findings, const char *check, enum verdict verdict,
			char *failure)
{
	if (!failure)
		return false;
	findings_add(findings, check, verdict, "%s", failure);
	free(failure);
	return true;
}

/* Checks the module at @path. @severity is the verdict if it could not be loaded. */
static void check_file(struct findings *findings, const char *path, enum verdict severity)
{
	const char *rule = kernel_signing_rule();
	struct module_file file;

	if (add_failure(findings, "file", severity, module_file_read(&file, path)))
		return;
	if (!add_failure(findings, "file", severity, module_file_check_release(&file)))
		findings_add(findings, "file", VERDICT_OK,
			     "%s was built for this kernel's release.", path);
	if (strcmp(file.version, RS_VERSION) != 0)
		findings_add(findings, "file", VERDICT_NOTE,
			     "it is version %s, and the collector " RS_VERSION ".\n"
			     "Install both from one source.",
			     file.version);

	if (add_failure(findings, "signing", severity, module_file_check_signature(&file, rule)))
		return;
	if (rule)
		findings_add(findings, "signing", VERDICT_OK,
			     "it is signed, as %s requires. Loading it tests the key.", rule);
	else
		findings_add(findings, "signing", VERDICT_OK, "the kernel asks for no signature.");
}

/* Checks the file that modprobe would load. That matters less if the module is loaded. */
static void check_installation(struct findings *findings)
{
	const bool is_needed = module_is_unloaded();
	char *installed = module_file_find();

	if (installed)
		check_file(findings, installed, is_needed ? VERDICT_PROBLEM : VERDICT_NOTE);
	else if (is_needed)
		add_failure(findings, "file", VERDICT_PROBLEM, module_file_explain_absence());
	else
		findings_add(
			findings, "file", VERDICT_NOTE,
			"the module is not installed, so 'record' cannot load it after a boot.\n"
			"Install it with: sudo make modules_install");
	free(installed);
}

/* Says why @type is unavailable, under the name of its group if that @is_whole lost. */
static void add_unavailable(struct findings *findings, const struct module_status *status,
			    enum rs_type type, bool is_whole)
{
	const char *reason = why_unavailable(status, type);
	const char *remedy = "";

	if (rs_events_has(&status->mismatched, type))
		remedy = "\nUpdate ringside, or add the prototype to module/compat/.";
	if (is_whole)
		findings_add(findings, "events", VERDICT_NOTE, "the group %s is unavailable: %s.%s",
			     event_table[type].group, reason, remedy);
	else
		findings_add(findings, "events", VERDICT_NOTE, "%s is unavailable: %s.%s",
			     event_table[type].name, reason, remedy);
}

/* Counts the available events, and adds one finding for each lost group or other lost event. */
static void check_events(struct findings *findings, const struct module_status *status)
{
	const struct rs_event_set unavailable = module_status_unavailable(status);
	struct rs_event_set left = unavailable;
	unsigned int count = 0, available = 0;

	for_each_event_type(type) {
		count++;
		if (!rs_events_has(&unavailable, type))
			available++;
	}
	findings_add(findings, "events", VERDICT_OK, "%u of %u are available.", available, count);

	for_each_event_type(type) {
		const struct rs_event_set group = events_in_group(event_table[type].group);
		const bool is_whole = rs_events_subset(group, unavailable);

		if (!rs_events_has(&left, type))
			continue;
		add_unavailable(findings, status, type, is_whole);
		if (is_whole)
			left = rs_events_andnot(left, group);
	}
}

static void check_marker_device(struct findings *findings)
{
	struct stat info;

	if (rs_events_empty(events_in_group("marker")))
		return;
	if (stat(MARKER_PATH, &info))
		findings_add(findings, "markers", VERDICT_NOTE,
			     MARKER_PATH " is missing.\nMount devtmpfs on /dev.");
	else if (info.st_mode & (S_IWGRP | S_IWOTH))
		findings_add(findings, "markers", VERDICT_OK,
			     MARKER_PATH " has mode %04o and group %u.", info.st_mode & 0777,
			     info.st_gid);
	else
		findings_add(findings, "markers", VERDICT_NOTE,
			     "only root can write to " MARKER_PATH ".\n"
			     "For other users, install 60-ringside.rules and run: sudo groupadd -r "
			     "ringside");
}

static void check_trace_marker(struct findings *findings)
{
	const int tracefs = tracefs_open();
	char *is_on;

	if (tracefs < 0)
		return;
	is_on = tracefs_read(tracefs, "tracing_on").text;
	if (is_on && is_on[0] == '0')
		findings_add(
			findings, "markers", VERDICT_NOTE,
			"ftrace's tracing_on is 0, so the kernel refuses writes to trace_marker.\n"
			"To record those, run: echo 1 >/sys/kernel/tracing/tracing_on");
	free(is_on);
	close(tracefs);
}

static void check_black_box(struct findings *findings, const struct rs_box_status *box)
{
	if (!box->size) {
		findings_add(findings, "blackbox", VERDICT_OK,
			     "there is none. The module's parameter blackbox= sets one up.");
		return;
	}
	if (!box->is_reserved)
		findings_add(
			findings, "blackbox", VERDICT_NOTE,
			"it is in ordinary memory, which a reset loses.\n"
			"To keep it, reserve memory and give blackbox=SIZE@ADDRESS or blackbox=NAME.");
	else if (box->is_recording)
		findings_add(
			findings, "blackbox", VERDICT_OK,
			"it holds the last %s, in %s at %#llx. Reset the board once, to see that "
			"the memory lasts.",
			format_duration(box->window).text, format_size(box->size).text,
			(unsigned long long)box->address);
	if (!box->is_recording)
		findings_add(
			findings, "blackbox", VERDICT_PROBLEM,
			"it has stopped, to keep what it holds.\nSave that with: ringside recover");
	else if (box->held)
		findings_add(findings, "blackbox", VERDICT_NOTE,
			     "it holds a crash.\nSave that with: ringside recover");
}

/* Opens the module as `record` does. An error that this would print becomes a finding. */
static void check_loaded_module(struct findings *findings)
{
	const int errors = dup(STDERR_FILENO), nowhere = open("/", O_RDONLY | O_CLOEXEC);
	struct module_status status;
	struct control *control;
	struct device device;
	bool has_device;

	/* A read-only descriptor swallows the messages, even where there is no /dev/null. */
	dup2(nowhere, STDERR_FILENO);
	control = open_module(&status);
	has_device = control && !device_open(&device);
	dup2(errors, STDERR_FILENO);
	close(errors);
	close(nowhere);
	if (!control) {
		findings_add(findings, "module", VERDICT_PROBLEM, "%s", first_error());
		return;
	}

	findings_add(findings, "module", VERDICT_OK, "loaded, and it matches this collector.");
	if (has_device) {
		findings_add(findings, "device", VERDICT_OK, "/dev/" RS_DEVICE_NAME " opens.");
		device_close(&device);
	} else {
		findings_add(findings, "device", VERDICT_PROBLEM, "%s", first_error());
	}
	check_marker_device(findings);
	check_trace_marker(findings);
	check_events(findings, &status);
	check_black_box(findings, &status.box);
	module_status_destroy(&status);
	control_close(control);
}

/* @may_ask is false if the module would refuse this process anyway. */
static void check_module(struct findings *findings, bool may_ask)
{
	if (!module_is_unloaded() && may_ask)
		check_loaded_module(findings);
	else if (!module_is_unloaded())
		findings_add(findings, "module", VERDICT_NOTE,
			     "not checked: it would not answer this process.");
	else if (kernel_forbids_modules())
		findings_add(findings, "module", VERDICT_PROBLEM, MODULES_FORBIDDEN);
	else
		findings_add(
			findings, "module", VERDICT_NOTE,
			"not loaded, so its events are not checked.\n"
			"'record' loads it once it is installed; or run: sudo modprobe ringside");
}

static void check_raw_flash(struct findings *findings)
{
	if (!access("/sys/class/mtd/mtd0", F_OK))
		findings_add(
			findings, "storage", VERDICT_NOTE,
			"raw flash (MTD, UBIFS, JFFS2) bypasses the block layer, so the group 'block' does not see it.\n"
			"To time it, try: --probe kernel:mtd_read --probe kernel:mtd_write");
}

/* Checks the module @file, or else the installed one. Returns -1 if there is any problem. */
static int run_checks(const char *file, bool json)
{
	struct findings findings;
	bool has_permission, lockdown_allows;

	findings_begin(&findings, json);
	check_collector(&findings);
	has_permission = check_permission(&findings);
	check_kernel_config(&findings);
	lockdown_allows = check_lockdown(&findings);
	if (file)
		check_file(&findings, file, VERDICT_PROBLEM);
	else
		check_installation(&findings);
	check_module(&findings, has_permission && lockdown_allows);
	check_raw_flash(&findings);
	findings_finish(&findings);
	if (findings.problems)
		return -1;
	return 0;
}

static int run_doctor(int argc, char **argv)
{
	enum { OPTION_JSON = 256, OPTION_MODULE };
	static const struct option known[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "module", required_argument, NULL, OPTION_MODULE },
		HELP_OPTION,
		{ 0 },
	};
	const char *file = NULL;
	bool json = false;
	int option;

	while ((option = next_option(&doctor_command, argc, argv, known)) != -1) {
		if (option == OPTION_JSON)
			json = true;
		else if (option == OPTION_MODULE)
			file = optarg;
		else
			return EXIT_USAGE;
	}
	if (optind < argc) {
		pr_err("doctor takes no '%s'.\nTo check a file, give: --module FILE", argv[optind]);
		return EXIT_USAGE;
	}
	return exit_status_of(run_checks(file, json));
}

const struct subcommand doctor_command = {
	.name = "doctor",
	.summary = "check that this system can record, and say what to do",
	.run = run_doctor,
	.help = "Usage: ringside doctor [OPTION...]\n"
		"\n"
		"Checks permissions, the kernel's options, lockdown, signing, the module and its\n"
		"events, and says what to do about each fault. It changes nothing.\n"
		"\n"
		"      --module FILE    check this ringside.ko, and not the installed one\n"
		"      --json           print the findings as JSON\n"
		"  -h, --help           show this\n"
		"\n"
		"Examples:\n"
		"  sudo ringside doctor\n"
		"  ringside doctor --module /tmp/ringside.ko\n"
		"\n"
		"Exit status: 0 no problem found, 1 a problem, 2 wrong usage.\n",
};
