// SPDX-License-Identifier: MIT
/* ringside doctor: checks all that a capture needs of a board, and changes nothing. */
#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/contents.h"
#include "capture/device.h"
#include "system/kernel_info.h"
#include "cli/cli.h"
#include "cli/findings.h"
#include "system/modprobe.h"
#include "system/module_file.h"
#include "base/optional.h"
#include "capture/selection.h"
#include "uapi/version.h"

#define MARKER_PATH "/dev/" RS_DEVICE_NAME "-marker"

static const struct kernel_option {
	const char *name;
	enum verdict if_off;
	const char *purpose;
	const char *selected_by; /* if it has no prompt */
} kernel_options[] = {
	{ "MODULES", VERDICT_PROBLEM, "the module", NULL },
	{ "TRACEPOINTS", VERDICT_PROBLEM, "the module",
	  "FTRACE=y and CONFIG_ENABLE_DEFAULT_TRACERS" },
	{ "NET", VERDICT_PROBLEM, "the module", NULL },
	{ "BLOCK", VERDICT_NOTE, "the group block", NULL },
	{ "PERF_EVENTS", VERDICT_NOTE, "the group fault", NULL },
	{ "KALLSYMS", VERDICT_NOTE, "naming kernel functions", NULL },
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

static void check_options(struct findings *findings)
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
				     option->name, option->purpose,
				     option->selected_by ? option->selected_by : option->name);
	}
	if (findings->count == count)
		findings_add(findings, "options", VERDICT_OK, "%s has all that ringside uses.",
			     path);
	free(config);
	free(path);
}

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

/* Adds and frees the fault, if there is one. */
static bool add_fault(struct findings *findings, const char *check, enum verdict verdict,
		      char *fault)
{
	if (!fault)
		return false;
	findings_add(findings, check, verdict, "%s", fault);
	free(fault);
	return true;
}

/* @severity is what it means if the file cannot be loaded. */
static void check_file(struct findings *findings, const char *path, enum verdict severity)
{
	const char *rule = kernel_signing_rule();
	struct module_file file;

	if (add_fault(findings, "file", severity, module_file_read(&file, path)))
		return;
	if (!add_fault(findings, "file", severity, module_file_check_release(&file)))
		findings_add(findings, "file", VERDICT_OK,
			     "%s was built for this kernel's release.", path);
	if (strcmp(file.version, RS_VERSION) != 0)
		findings_add(findings, "file", VERDICT_NOTE,
			     "it is version %s, and the collector " RS_VERSION ".\n"
			     "Install both from one source.",
			     file.version);

	if (add_fault(findings, "signing", severity, module_file_check_signature(&file, rule)))
		return;
	if (rule)
		findings_add(findings, "signing", VERDICT_OK,
			     "it is signed, as %s requires. Loading it tests the key.", rule);
	else
		findings_add(findings, "signing", VERDICT_OK, "the kernel asks for no signature.");
}

static void check_installation(struct findings *findings, const char *given)
{
	const bool is_needed = module_is_unloaded();
	char *installed = given ? NULL : module_file_find();

	if (given || installed)
		check_file(findings, given ? given : installed,
			   given || is_needed ? VERDICT_PROBLEM : VERDICT_NOTE);
	else if (is_needed)
		add_fault(findings, "file", VERDICT_PROBLEM, module_file_explain_absence());
	else
		findings_add(
			findings, "file", VERDICT_NOTE,
			"the module is not installed, so 'record' cannot load it after a boot.\n"
			"Install it with: sudo make modules_install");
	free(installed);
}

/* A finding for each whole group, or else for each event. */
static void check_events(struct findings *findings, const struct module_status *status)
{
	const struct rs_event_set unavailable = module_status_unavailable(status);
	struct rs_event_set left = unavailable;
	unsigned int count = 0, available = 0;

	for_each_event_type(type) {
		count++;
		available += !rs_events_has(&unavailable, type);
	}
	findings_add(findings, "events", VERDICT_OK, "%u of %u are available.", available, count);

	for_each_event_type(type) {
		const struct event_info *info = &event_table[type];
		const struct rs_event_set group = events_in_group(info->group);
		const bool is_whole = rs_events_subset(group, unavailable);

		if (!rs_events_has(&left, type))
			continue;
		left = rs_events_andnot(left, is_whole ? group : rs_events_of(type));
		findings_add(findings, "events", VERDICT_NOTE, "%s%s is unavailable: %s.%s",
			     is_whole ? "the group " : "", is_whole ? info->group : info->name,
			     why_unavailable(status, type),
			     rs_events_has(&status->mismatched, type) ?
				     "\nUpdate ringside, or add the prototype to module/compat/." :
				     "");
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

/* Goes the way that `record` does. What that would complain of becomes a finding. */
static void check_loaded_module(struct findings *findings)
{
	const int errors = dup(STDERR_FILENO), nowhere = open("/", O_RDONLY | O_CLOEXEC);
	struct module_status status;
	struct control *control;
	struct device device;
	bool has_device;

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
	if (status.owner)
		findings_add(findings, "module", VERDICT_NOTE,
			     "process %u is recording.\nTo begin another capture: ringside stop",
			     status.owner);
	if (has_device) {
		findings_add(findings, "device", VERDICT_OK, "/dev/" RS_DEVICE_NAME " opens.");
		device_close(&device);
	} else {
		findings_add(findings, "device", VERDICT_PROBLEM, "%s", first_error());
	}
	check_marker_device(findings);
	check_events(findings, &status);
	module_status_destroy(&status);
	control_close(control);
}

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

static int run_doctor(int argc, char **argv)
{
	enum { OPTION_JSON = 256, OPTION_MODULE };
	static const struct option known[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "module", required_argument, NULL, OPTION_MODULE },
		HELP_OPTION,
		{ 0 },
	};
	struct findings findings = { 0 };
	const char *file = NULL;
	bool may_ask;
	int option;

	while ((option = next_option(&doctor_command, argc, argv, known)) != -1) {
		if (option == OPTION_JSON)
			findings.json = true;
		else if (option == OPTION_MODULE)
			file = optarg;
		else
			return EXIT_USAGE;
	}
	if (optind < argc) {
		pr_err("doctor takes no '%s'.\nTo check a file, give: --module FILE", argv[optind]);
		return EXIT_USAGE;
	}

	check_collector(&findings);
	may_ask = check_permission(&findings);
	check_options(&findings);
	may_ask &= check_lockdown(&findings);
	check_installation(&findings, file);
	check_module(&findings, may_ask);
	findings_finish(&findings);
	return findings.problems ? EXIT_FAILURE : EXIT_SUCCESS;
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
