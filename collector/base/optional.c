// SPDX-License-Identifier: MIT
/* Tells which optional libraries this build has. The Makefile defines each WITH_ switch. */
#include "base/optional.h"

const struct optional_library optional_libraries[LIBRARIES] = {
	[LIBRARY_ZLIB] = { "zlib", "WITH_ZLIB", "--compress", WITH_ZLIB },
	[LIBRARY_LIBDW] = { "libdw", "WITH_LIBDW", "--unwind dwarf or symbolize", WITH_LIBDW },
	[LIBRARY_BABELTRACE] = { "libbabeltrace2", "WITH_BABELTRACE", "import of LTTng's traces",
				 WITH_BABELTRACE },
	[LIBRARY_JANSSON] = { "jansson", "WITH_JANSSON", "import of JSON Lines", WITH_JANSSON },
	[LIBRARY_TRACEEVENT] = { "libtraceevent", "WITH_TRACEEVENT", "--events SYSTEM:EVENT",
				 WITH_TRACEEVENT },
	[LIBRARY_TRACECMD] = { "libtracecmd", "WITH_TRACECMD", "import of trace.dat",
			       WITH_TRACECMD },
};

int check_is_built(enum library library, const char *feature)
{
	const struct optional_library *needed = &optional_libraries[library];

	if (needed->is_built_in)
		return 0;
	return fail("%s needs %s, and this ringside was built without it.\n"
		    "Use one that was built with: make collector %s=yes",
		    feature, needed->name, needed->make_variable);
}
