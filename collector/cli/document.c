// SPDX-License-Identifier: MIT
#include "cli/document.h"

#include <errno.h>
#include <unistd.h>

#include "cli/output_trace.h"
#include "cli/report_output.h"

/* Returns 0 or an errno. @fd stays open. */
static int write_to(int fd, void (*write)(void *context, FILE *to), void *context)
{
	FILE *stream = fdopen(dup(fd), "w");
	bool has_failed;

	if (!stream)
		return errno;
	write(context, stream);
	has_failed = ferror(stream);
	if (fclose(stream) || has_failed)
		return errno;
	return 0;
}

int write_document(const char *path, void (*write)(void *context, FILE *to), void *context)
{
	struct output_file file;

	if (!strcmp(path, "-")) {
		write(context, stdout);
		return 0;
	}
	if (output_file_prepare_picture(&file, path) || output_file_create_draft(&file)) {
		output_file_close(&file, 0);
		return -1;
	}
	return output_file_finish_draft(&file, write_to(file.fd, write, context));
}

static void draw(void *tree, FILE *svg)
{
	write_flame_graph(tree, svg);
}

int write_svg(const char *path, struct call_tree *tree)
{
	if (write_document(path, draw, tree))
		return -1;
	if (strcmp(path, "-") != 0)
		fprintf(stderr, "Wrote %s. Open it in a browser.\n", path);
	return 0;
}

int check_spares_input(const char *option, const char *path, const char *input)
{
	if (path && (is_same_file(path, input) || is_backup_of(input, path)))
		return fail("%s %s would overwrite %s.\nGive it another name.", option, path,
			    input);
	return 0;
}
