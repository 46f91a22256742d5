// SPDX-License-Identifier: MIT
/* Symbolizes each frame of a trace once, and reports the files that are missing or mismatch. */
#include "symbols/symbolizer.h"

#if WITH_LIBDW
#include <dlfcn.h>
#include <stdlib.h>

#include "base/escape.h"
#include "symbols/debug_file.h"

void symbolizer_init(struct symbolizer *symbolizer)
{
	map_init(&symbolizer->files);
	map_init(&symbolizer->frames);
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	map_for_each(&symbolizer->files, entry)
		debug_file_free(entry->pointer);
	map_destroy(&symbolizer->files);
	map_destroy(&symbolizer->frames);
}

/* The type of the C++ ABI's __cxa_demangle(). */
typedef char *demangler(const char *name, char *buffer, size_t *size, int *status);

/* Returns libstdc++'s demangler, or NULL. It is loaded late, so that a board can do without it. */
static demangler *load_demangler(void)
{
	demangler *function = NULL;

#if WITH_DLOPEN
	void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

	if (library)
		function = (demangler *)dlsym(library, "__cxa_demangle");
#endif
	if (!function)
		pr_warn("C++ names stay mangled, since libstdc++.so.6 cannot be loaded.");
	return function;
}

/* Returns @name, demangled if it is a C++ symbol. The caller frees the result. */
static char *demangle(const char *name)
{
	static demangler *cxa_demangle;
	static bool has_tried_loading;
	char *plain = NULL;

	if (!strncmp(name, "_Z", 2)) {
		if (!has_tried_loading)
			cxa_demangle = load_demangler();
		has_tried_loading = true;
		if (cxa_demangle)
			plain = cxa_demangle(name, NULL, NULL, NULL);
	}
	return plain ? plain : xasprintf("%s", name);
}

/* Returns the debug file of @image, or NULL. The first call for an image says what is wrong. */
static struct debug_file *file_of(struct symbolizer *symbolizer, const struct image *image)
{
	const uint64_t key = text_hash(text_of(image->path),
				       text_hash(build_id_text(&image->build_id), 0));
	struct debug_file *file = map_find(&symbolizer->files, key)->pointer;
	char *mismatch, *path;

	if (map_find(&symbolizer->files, key)->key)
		return file;
	file = debug_file_find(image, symbolizer->sysroots, symbolizer->sysroot_count, &mismatch);
	map_insert(&symbolizer->files, key)->pointer = file;
	path = printable(text_of(image->path));
	if (mismatch) {
		char *shown = printable(text_of(mismatch));

		pr_err("refusing %s: its build id is not that of the %s that ran.\nGive the --sysroot of that very build.",
		       shown, path);
		symbolizer->refused_files++;
		free(shown);
	} else if (!file) {
		pr_warn("found nothing for %s.", path);
	} else if (!image->build_id.size) {
		pr_warn("%s has no build id, so its file is taken on trust. Link it with -Wl,--build-id.",
			path);
	}
	free(path);
	free(mismatch);
	return file;
}

static void add_line(void *context, const char *function, const char *source, int line)
{
	struct frame *frame = context;
	char *name;

	if (!function)
		function = frame->name;
	if (!source)
		source = "";
	name = demangle(function);
	frame_add_line(frame, text_of(name), text_of(source), (uint32_t)line);
	free(name);
}

static struct frame *symbolize_frame(struct symbolizer *symbolizer, struct callstacks *store,
				     struct frame *frame)
{
	struct debug_file *file = file_of(symbolizer, frame->image);
	struct image image = *frame->image;
	uint64_t address = frame->address;
	const char *symbol = NULL;
	char *name;

	if (file && !image.has_bias) {
		image.has_bias = true;
		image.bias = debug_file_bias(file, frame->image);
		address += image.bias;
	}
	if (file)
		symbol = debug_file_function(file, address);
	if (!symbol)
		symbol = frame->name;
	name = demangle(symbol);
	frame = callstacks_frame(store, callstacks_image(store, &image, text_of(image.path)),
				 address, text_of(name));
	if (file && !frame->line_count)
		debug_file_lines(file, address, add_line, frame);

	symbolizer->user_frames++;
	if (!strstr(name, "+0x"))
		symbolizer->named_frames++;
	if (frame->line_count)
		symbolizer->frames_with_lines++;
	free(name);
	return frame;
}

struct frame *symbolizer_frame(void *context, struct callstacks *store, struct frame *frame)
{
	struct symbolizer *symbolizer = context;
	struct frame *better = map_find(&symbolizer->frames, (uintptr_t)frame)->pointer;

	/* The kernel, the vDSO and placeholders have no file to look for. */
	if (frame->image->path[0] != '/')
		return frame;
	if (!better) {
		better = symbolize_frame(symbolizer, store, frame);
		map_insert(&symbolizer->frames, (uintptr_t)frame)->pointer = better;
	}
	return better;
}
#endif
