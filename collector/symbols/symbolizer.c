// SPDX-License-Identifier: MIT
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

/* Returns new text. libstdc++ is loaded only when it is needed, so that a board can do without it. */
static char *demangle(const char *name)
{
	static char *(*demangler)(const char *name, char *buffer, size_t *size, int *status);
	static bool has_looked;
	char *plain = NULL;

	if (!strncmp(name, "_Z", 2) && !has_looked) {
#if WITH_DLOPEN
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		*(void **)&demangler = library ? dlsym(library, "__cxa_demangle") : NULL;
#endif
		if (!demangler)
			pr_warn("C++ names stay mangled, since libstdc++.so.6 cannot be loaded.");
		has_looked = true;
	}
	if (!strncmp(name, "_Z", 2) && demangler)
		plain = demangler(name, NULL, NULL, NULL);
	return plain ? plain : xasprintf("%s", name);
}

static struct debug_file *file_of(struct symbolizer *symbolizer, const struct image *image)
{
	const uint64_t key = text_hash(text_of(image->path),
				       text_hash(build_id_text(&image->build_id), 0));
	struct debug_file *file = map_find(&symbolizer->files, key)->pointer;
	char *wrong, *path;

	if (map_find(&symbolizer->files, key)->key)
		return file;
	file = debug_file_find(image, symbolizer->sysroots, symbolizer->sysroot_count, &wrong);
	map_insert(&symbolizer->files, key)->pointer = file;
	path = printable(text_of(image->path));
	if (wrong) {
		char *shown = printable(text_of(wrong));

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
	free(wrong);
	return file;
}

static void add_line(void *context, const char *function, const char *source, int line)
{
	struct frame *frame = context;
	char *name = demangle(function ? function : frame->name);

	frame_add_line(frame, text_of(name), text_of(source ? source : ""), (uint32_t)line);
	free(name);
}

static struct frame *improve(struct symbolizer *symbolizer, struct callstacks *store,
			     struct frame *frame)
{
	struct debug_file *file = file_of(symbolizer, frame->image);
	struct image like = *frame->image;
	uint64_t address = frame->address;
	const char *symbol;
	char *name;

	if (file && !like.has_bias) {
		like.has_bias = true;
		like.bias = debug_file_bias(file, frame->image);
		address += like.bias;
	}
	symbol = file ? debug_file_function(file, address) : NULL;
	name = demangle(symbol ? symbol : frame->name);
	frame = callstacks_frame(store, callstacks_image(store, &like, text_of(like.path)), address,
				 text_of(name));
	if (file && !frame->line_count)
		debug_file_lines(file, address, add_line, frame);
	symbolizer->user_frames++;
	symbolizer->named_frames += !strstr(name, "+0x");
	symbolizer->frames_with_lines += !!frame->line_count;
	free(name);
	return frame;
}

struct frame *symbolizer_improve(void *context, struct callstacks *store, struct frame *frame)
{
	struct symbolizer *symbolizer = context;
	struct frame *better = map_find(&symbolizer->frames, (uintptr_t)frame)->pointer;

	if (frame->image->path[0] != '/')
		return frame;
	if (!better) {
		better = improve(symbolizer, store, frame);
		map_insert(&symbolizer->frames, (uintptr_t)frame)->pointer = better;
	}
	return better;
}
#endif
