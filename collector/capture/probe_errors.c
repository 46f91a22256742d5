// SPDX-License-Identifier: MIT
#include "capture/probe_errors.h"

#include <stdio.h>

bool probe_is_variant(const char *name, const char *function)
{
	const char *colon = strrchr(function, ':');
	const char *identifier = colon ? colon + 1 : function;
	char mangled[MAX_FUNCTION_NAME + 8];

	snprintf(mangled, sizeof(mangled), "%zu%s", strlen(identifier), identifier);
	if (!strncmp(name, "_Z", 2))
		return strstr(name, mangled);
	return !strncmp(name, function, strlen(function)) && name[strlen(function)] == '.' &&
	       !strstr(name, ".cold");
}

bool probe_is_clone(const char *name, const char *function)
{
	static const char *const suffixes[] = { ".constprop.*", ".isra.*", ".llvm.*", ".lto_priv.*",
						NULL };

	return !strncmp(name, function, strlen(function)) &&
	       matches_any(name + strlen(function), suffixes) && !strstr(name, ".cold");
}

void probe_warn_of_clone(const struct probe *probe, const char *clone)
{
	pr_warn("some calls of '%s' go to a copy that the compiler has made.\nTo see those too, add: --probe %.*s%s",
		probe->function, (int)(probe->function - probe->text), probe->text, clone);
}

int probe_fail_too_many(const struct probe *probe)
{
	return fail("cannot probe '%s': the probes would stand for over %d functions.\n"
		    "Leave out a name that many functions have.",
		    probe->function, RS_MAX_PROBED_FUNCTIONS);
}

int probe_fail_unknown(const struct probe *probe, const char *where, const char *variant,
		       const char *nearest)
{
	const char *remedy = "Probe its caller, or load the module that has it.";

	if (variant)
		return fail("%s has '%s' only under another name.\nTry: --probe %.*s%s", where,
			    probe->function, (int)(probe->function - probe->text), probe->text,
			    variant);
	if (nearest)
		return fail(
			"%s has no function '%s'.\nDid you mean '%s'? If not, it may be inlined: probe its caller.",
			where, probe->function, nearest);
	if (probe_is_user(probe))
		remedy = "Probe its caller. In a stripped file, give its address, as in 0x1a40.";
	return fail("%s has no function '%s': it is unknown, or inlined wherever it is called.\n%s",
		    where, probe->function, remedy);
}

int probe_fail_unsupported(const struct probe *probe, const char *feature, const char *option)
{
	return fail("cannot probe '%s': this kernel has no %s.\nBuild it with %s=y.",
		    probe->function, feature, option);
}
