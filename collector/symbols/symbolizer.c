// SPDX-License-Identifier: MIT
/* Symbolizes each frame of a trace once, and reports the files that are missing or mismatch. */
#include "symbols/symbolizer.h"

#if WITH_LIBDW
#include <stdlib.h>

#include "base/escape.h"
#include "symbols/debug_file.h"
#include "symbols/demangle.h"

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
	if (symbolizer->has_index)
		sysroot_index_destroy(&symbolizer->index);
}

/* Looks in the usual places, and then everywhere. It sets *@mismatch as debug_file_find() does. */
static struct debug_file *find_file(struct symbolizer *symbolizer, const struct image *image,
				    char **mismatch)
{
	const char *const *sysroots = symbolizer->sysroots;
	const size_t count = symbolizer->sysroot_count;
	struct debug_file *file = debug_file_find(image, sysroots, count, NULL, mismatch);
	const struct path_list *elsewhere;

	if (debug_file_has_lines(file))
		return file;
	if (!symbolizer->has_index)
		sysroot_index_init(&symbolizer->index, sysroots, count);
	symbolizer->has_index = true;
	elsewhere = sysroot_index_find(&symbolizer->index, image);
	/* A file of the right name in the right place is more to be trusted than one elsewhere. */
	if (!elsewhere || (file && !image->build_id.size))
		return file;
	debug_file_free(file);
	free(*mismatch);
	return debug_file_find(image, sysroots, count, elsewhere, mismatch);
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
	file = find_file(symbolizer, image, &mismatch);
	if (file)
		symbolizer->found_files++;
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
