// SPDX-License-Identifier: MIT
#include "cli/optional.h"

#include <string.h>

const struct optional_library optional_libraries[] = {
	{ "zlib", "WITH_ZLIB", "compress", WITH_ZLIB },
	{ 0 },
};

int check_option_is_built(const char *option)
{
	for (const struct optional_library *each = optional_libraries; each->name; each++)
		if (!each->is_built_in && !strcmp(each->option, option))
			return fail("--%s needs %s, and this ringside was built without it.\n"
				    "Leave the option out, or rebuild with: make collector %s=yes",
				    option, each->name, each->make_variable);
	return 0;
}
