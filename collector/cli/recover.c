// SPDX-License-Identifier: MIT
/* ringside recover: saves what the black box holds, and only then lets the module reuse it. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "capture/control.h"
#include "capture/device.h"
#include "cli/output_trace.h"
#include "cli/recover_output.h"
#include "cli/values.h"
#include "system/modprobe.h"
#include "system/numbered_files.h"
#include "system/storage.h"

#define EXIT_NOTHING 3
#define MAX_KEEP 100000
#define READ_SIZE ((size_t)256 << 10)

enum { OPTION_JSON = 256, OPTION_KEEP, OPTION_RAW, OPTION_DISCARD };

struct request {
	struct output_trace output;
	const char *image; /* the file to read in place of the module's memory, or NULL */
	unsigned long keep; /* of numbered files; 0 for one plain file */
	bool is_json, is_raw, discards;
};

/* A copy of a bank, or of the whole memory. */
struct copy {
	uint8_t *bytes;
	size_t size;
};

/* Reads @fd to its end: from @offset, or from where it is if that is 0. */
static int read_copy(struct copy *copy, int fd, off_t offset, const char *name)
{
	size_t room = 0;
	ssize_t size;

	*copy = (struct copy){ 0 };
	do {
		if (copy->size == room) {
			copy->bytes = xreallocarray(copy->bytes, room, 2 * room + READ_SIZE, 1);
			room = 2 * room + READ_SIZE;
		}
		if (offset)
			size = pread(fd, copy->bytes + copy->size, room - copy->size,
				     offset + (off_t)copy->size);
		else
			size = read(fd, copy->bytes + copy->size, room - copy->size);
		if (size < 0)
			return fail("cannot read %s: %s.\nCheck its name, and try again.", name,
				    strerror(errno));
		copy->size += (size_t)size;
	} while (size && copy->size <= RS_MAX_BOX_SIZE);
	if (copy->size > RS_MAX_BOX_SIZE)
		return fail(
			"%s is larger than a black box can be, which is %s.\n"
			"Give a file from 'ringside recover --raw', or a dump of just that memory.",
			name, format_size(RS_MAX_BOX_SIZE).text);
	return 0;
}

/* Returns the totals of the trace; or, if there is no @recovery, of writing @copy as it is. */
static struct writer_totals write_to(int fd, const struct request *request,
				     const struct recovery *recovery, const struct copy *copy)
{
	struct writer_totals totals = { 0 };

	if (recovery)
		return recovery_write(recovery, fd, request->output.compress);
	while (totals.bytes < copy->size && !totals.error) {
		const ssize_t size = write(fd, copy->bytes + totals.bytes,
					   copy->size - (size_t)totals.bytes);

		if (size < 0)
			totals.error = errno;
		else
			totals.bytes += (size_t)size;
	}
	return totals;
}

/* Each of these two returns the name of the file, for the caller to free; or NULL. */
static char *save_plain(struct request *request, const struct recovery *recovery,
			const struct copy *copy)
{
	struct output_trace *output = &request->output;
	struct writer_totals totals;

	if (output_trace_create(output))
		return NULL;
	totals = write_to(output->file.fd, request, recovery, copy);
	if (output_trace_close(output, totals.error, totals.bytes))
		return NULL;
	return xasprintf("%s", output->path);
}

static char *save_numbered(const struct request *request, const struct recovery *recovery,
			   const struct copy *copy)
{
	struct numbered_files files;
	struct writer_totals totals;
	struct output_file file;
	char *name = NULL;

	if (!numbered_files_init(&files, request->output.path) &&
	    !numbered_files_create(&files, &file)) {
		totals = write_to(file.fd, request, recovery, copy);
		if (!totals.error)
			totals.error = output_file_sync(&file);
		if (output_file_close(&file, totals.error)) {
			numbered_files_discard_last(&files);
		} else {
			name = xasprintf("%s", files.name);
			fprintf(stderr, "Wrote %s to %s.\n", format_size(totals.bytes).text, name);
			numbered_files_prune(&files, request->keep, 0);
		}
	}
	numbered_files_destroy(&files);
	return name;
}

static int save(struct request *request, const struct recovery *recovery, const struct copy *copy)
{
	FILE *to = strcmp(request->output.path, "-") ? stdout : stderr;
	char *name;

	if (request->keep)
		name = save_numbered(request, recovery, copy);
	else
		name = save_plain(request, recovery, copy);
	if (!name)
		return -1;
	if (recovery && request->is_json)
		recovery_print_json(recovery, name, to);
	else if (recovery)
		recovery_print_text(recovery, to);
	fflush(to);
	free(name);
	return 0;
}

static int say_nothing(const struct request *request, const char *why)
{
	if (request->is_json)
		puts("{\"ending\": null}");
	fprintf(stderr, "There is nothing to recover: %s.\n", why);
	return EXIT_NOTHING;
}

/* Returns the exit status. */
static int recover_copy(struct request *request, const struct copy *copy, const char *name)
{
	struct recovery recovery;
	struct bank bank;
	int result;

	if (request->is_raw)
		return exit_status_of(save(request, NULL, copy));
	switch (bank_open(&bank, copy->bytes, copy->size, name)) {
	case BANK_IS_EMPTY:
		return say_nothing(request, "that is no black box, or one with no crash in it");
	case BANK_IS_UNREADABLE:
		return EXIT_FAILURE;
	case BANK_IS_HELD:
		break;
	}
	recovery_init(&recovery, &bank);
	result = save(request, &recovery, copy);
	recovery_destroy(&recovery);
	bank_close(&bank);
	return exit_status_of(result);
}

static int recover_from(struct request *request, int fd, off_t offset, const char *name)
{
	struct copy copy;
	int status = EXIT_FAILURE;

	if (!read_copy(&copy, fd, offset, name))
		status = recover_copy(request, &copy, name);
	free(copy.bytes);
	return status;
}

static int recover_image(struct request *request)
{
	const char *path = strcmp(request->image, "-") ? request->image : "/dev/stdin";
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	int status;

	if (fd < 0) {
		pr_err("cannot read %s: %s.\nTo write a trace there, give it to --output.", path,
		       strerror(errno));
		return EXIT_FAILURE;
	}
	status = recover_from(request, fd, 0, request->image);
	close(fd);
	return status;
}

static int save_oldest_bank(struct request *request)
{
	struct device device;
	int status;

	if (device_open(&device))
		return EXIT_FAILURE;
	status = recover_from(request, device.fd, RS_BLACK_BOX, "the black box");
	device_close(&device);
	return status;
}

/* Nobody can tell whether what went down a pipe has reached a disk. */
static bool goes_to_a_file(const struct request *request)
{
	struct stat status;

	return request->keep || (strcmp(request->output.path, "-") != 0 &&
				 !stat(request->output.path, &status) && S_ISREG(status.st_mode));
}

/* Saves or discards the oldest crash, and sets *@left to how many more there are. */
static int recover_oldest(struct request *request, struct control *control, unsigned int *left)
{
	struct module_status status;
	int result;

	if (control_status(control, 0, &status))
		return EXIT_FAILURE;
	module_status_destroy(&status);
	if (!status.box.size) {
		pr_err("the module has no black box.\nLoad it with blackbox=SIZE@ADDRESS or "
		       "blackbox=NAME, just as before the reset.");
		return EXIT_FAILURE;
	}
	if (!status.box.held)
		return say_nothing(request, "the last shutdown was clean, the memory has lost its "
					    "power, or all has been saved");
	if (!request->discards) {
		result = save_oldest_bank(request);
		if (result)
			return result;
		if (!goes_to_a_file(request)) {
			fputs("The black box keeps this, until: ringside recover --discard\n",
			      stderr);
			return EXIT_SUCCESS;
		}
		if (is_kept_in_ram(request->output.path))
			pr_warn("that folder is in RAM, and the black box now forgets this crash.\n"
				"Copy the file to storage.");
	}
	*left = status.box.held - 1u;
	return exit_status_of(control_release(control, status.box.oldest_serial));
}

static int recover_module(struct request *request)
{
	struct control *control;
	unsigned int left;
	int status;

	if (load_module_if_needed())
		return EXIT_FAILURE;
	control = control_open();
	if (!control)
		return EXIT_FAILURE;
	do {
		left = 0;
		status = recover_oldest(request, control, &left);
	} while (!status && left && request->keep);
	if (!status && left)
		fputs("The black box holds a later crash too. Run this again, with another --output.\n",
		      stderr);
	control_close(control);
	return status;
}

static int take_option(struct request *request, int option, const char *text)
{
	switch (option) {
	case OPTION_JSON:
		request->is_json = true;
		return 0;
	case OPTION_RAW:
		request->is_raw = true;
		return 0;
	case OPTION_DISCARD:
		request->discards = true;
		return 0;
	case OPTION_KEEP:
		request->keep = parse_count(text, strlen(text), MAX_KEEP);
		if (!request->keep)
			return fail("--keep '%s' is not a number of files.\nGive from 1 to %d.",
				    text, MAX_KEEP);
		return 0;
	default:
		return output_trace_take_option(&request->output, option, text);
	}
}

static int check_request(struct request *request, const struct operands *operands)
{
	if (request->discards &&
	    (request->output.path || request->image || request->keep || request->is_raw))
		return fail("--discard saves nothing, and is only for the module's own memory.\n"
			    "Give it alone.");
	if (request->is_raw && (request->image || request->is_json || request->output.compress))
		return fail(
			"--raw only copies the module's memory.\nGive it with just an --output.");
	if (!request->output.path)
		request->output.path = request->is_raw ? "crash.blackbox" : "crash.pftrace";
	if (request->keep && !strcmp(request->output.path, "-"))
		return fail("--keep writes numbered files, and not to standard output.\n"
			    "Give --output a file's name.");
	if (request->image && is_same_file(request->image, request->output.path))
		return fail("the trace would take the place of %s.\nGive another --output.",
			    request->image);
	return output_trace_check(&request->output, &recover_command, operands);
}

static int run_recover(int argc, char **argv)
{
	static const struct option known[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "keep", required_argument, NULL, OPTION_KEEP },
		{ "raw", no_argument, NULL, OPTION_RAW },
		{ "discard", no_argument, NULL, OPTION_DISCARD },
		OUTPUT_TRACE_OPTIONS,
		HELP_OPTION,
		{ 0 },
	};
	struct request request = { .output.file.fd = -1 };
	struct operands operands = { 0 };
	int option;

	while ((option = next_option_among(&recover_command, argc, argv, known, &operands)) != -1)
		if (take_option(&request, option, optarg))
			return EXIT_USAGE;
	request.image = operands.words[0];
	if (check_operands(&recover_command, &operands, 0, 1, "") ||
	    check_request(&request, &operands))
		return EXIT_USAGE;
	return request.image ? recover_image(&request) : recover_module(&request);
}

const struct subcommand recover_command = {
	.name = "recover",
	.summary = "save the black box's last seconds before a panic or a reset",
	.run = run_recover,
	.help = "Usage: ringside recover [OPTION...] [FILE]\n"
		"\n"
		"Writes the oldest crash that the black box holds to crash.pftrace, and says how that\n"
		"boot ended. The module needs its parameter blackbox=. With a FILE, it reads that\n"
		"instead: one from --raw, or a dump of the black box's memory.\n"
		"\n"
		"      --keep N         save every crash to a numbered file, and leave the newest N\n"
		"      --json           say it as JSON\n"
		"      --raw            save the memory as it is, for a later ringside or a bug report\n"
		"      --discard        forget the oldest crash without saving it\n" OUTPUT_TRACE_HELP
		"\n"
		"Example:\n"
		"  ringside recover -o crash.pftrace && ringside explain crash.pftrace\n"
		"\n"
		"Exit status: 0 saved, 1 failed, 2 wrong usage, 3 nothing to recover.\n",
};
