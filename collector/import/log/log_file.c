// SPDX-License-Identifier: MIT
/* Reads a log as people save it: in UTF-8, UTF-16, Windows-1252, or as told. */
#include "import/log/log_file.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/known_formats.h"
#include "base/optional.h"
#include "base/units.h"

/* A byte of Windows-1252 can take three in UTF-8. */
#define MAX_CONVERTED_SIZE (3 * MAX_ROW_SIZE)
#define CELLS_ROOM (MAX_CONVERTED_SIZE + MAX_CELLS)
/* A file with a NUL among so many first bytes is not text. */
#define SNIFFED_SIZE 4096
#define MAX_WARNINGS 3
#define REPLACEMENT_CHARACTER "\ufffd"

int log_file_fail(struct log_file *file, const char *format, ...)
{
	const char *remedy;
	char message[512], *cause;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	remedy = strrchr(message, '\n');
	if (!remedy)
		remedy = message + strlen(message);
	/* The cause quotes the log, which may hold a terminal's control codes. */
	cause = printable((struct text){ message, (size_t)(remedy - message) });
	if (file->lacks_line_end && file->has_rows) {
		pr_warn("%s, line %lu: the last line seems to be cut off, and is left out: %s",
			file->name, file->line, cause);
		file->cut_line = file->line;
	} else {
		pr_err("%s, line %lu: %s%s", file->name, file->line, cause, remedy);
	}
	free(cause);
	return -1;
}

void log_file_warn(struct log_file *file, enum log_warning kind, unsigned long line,
		   const char *text)
{
	const char *more = "";

	if (file->is_quiet || file->warning_counts[kind] == MAX_WARNINGS)
		return;
	if (++file->warning_counts[kind] == MAX_WARNINGS)
		more = " Later lines of this kind get no warning.";
	pr_warn("%s, line %lu: %s%s", file->name, line, text, more);
}

/* Writes all of the stream to @copy, as UTF-8. Its first @size bytes are in file->record. */
static int copy_converted(struct log_file *file, size_t size, const char *encoding, FILE *copy)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	uint64_t position = 0;
	size_t left = 0;
	int error = 0;

	if (converter == (iconv_t)-1)
		return fail("the encoding '%s' is not known here.\n'iconv -l' lists the names.",
			    encoding);
	while (size && error != EILSEQ) {
		char *from = file->record, *to = file->cells;
		size_t room = CELLS_ROOM;

		left += size;
		error = iconv(converter, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
		fwrite(file->cells, 1, (size_t)(to - file->cells), copy);
		position += (uint64_t)(from - file->record);
		/* A character may straddle two reads. */
		memmove(file->record, from, left);
		size = fread(file->record + left, 1, MAX_ROW_SIZE - left, file->stream);
	}
	iconv_close(converter);
	if (error == EILSEQ)
		return fail(
			"%s is not in %s, at byte %s.\nGive its --encoding, or save it as UTF-8.",
			file->name, encoding, format_count(position).text);
	if (left)
		pr_warn("%s ends in the middle of a character, which is left out.", file->name);
	return 0;
}

/* Replaces the stream by a temporary copy. Its first @size bytes are already in file->record. */
static int use_copy(struct log_file *file, size_t size, const char *encoding)
{
	FILE *copy = tmpfile();
	int result = 0;

	if (copy && encoding)
		result = copy_converted(file, size, encoding, copy);
	for (; copy && !encoding && size; size = fread(file->record, 1, MAX_ROW_SIZE, file->stream))
		fwrite(file->record, 1, size, copy);
	fclose(file->stream);
	file->stream = copy;
	if (!copy || fflush(copy) || ferror(copy))
		return fail("cannot keep a copy of %s: %s.\nMake room in /tmp.", file->name,
			    strerror(errno));
	return result;
}

void log_file_rewind(struct log_file *file)
{
	char bom[3];

	/* Start after the byte-order mark, if there is one. */
	if (fseek(file->stream, 0, SEEK_SET) ||
	    fread(bom, 1, sizeof(bom), file->stream) != sizeof(bom) ||
	    memcmp(bom, "\xef\xbb\xbf", sizeof(bom)) != 0)
		fseek(file->stream, 0, SEEK_SET);
	file->next_line = 1;
}

/* Returns iconv's name for the UTF-16 that the byte-order mark at @start announces, or NULL. */
static const char *utf16_encoding(const char *start)
{
	if (!memcmp(start, "\xff\xfe", 2))
		return "UTF-16LE";
	if (!memcmp(start, "\xfe\xff", 2))
		return "UTF-16BE";
	return NULL;
}

static bool starts_with_brace(struct log_file *file)
{
	int first;

	log_file_rewind(file);
	do {
		first = getc(file->stream);
	} while (isspace(first));
	return first == '{';
}

int log_file_open(struct log_file *file, const char *path, const char *encoding)
{
	const bool is_stdin = !strcmp(path, "-");
	const struct known_format *format;
	size_t size;

	*file = (struct log_file){
		.name = "standard input",
		.stream = stdin,
		.record = xcalloc(MAX_ROW_SIZE + 1, 1),
		.cells = xcalloc(CELLS_ROOM, 1),
	};
	if (!is_stdin) {
		file->name = path;
		file->stream = fopen(path, "re");
	}
	if (!file->stream)
		return fail("cannot read %s: %s.\nGive an LTTng recording's folder, or a log.",
			    path, strerror(errno));

	size = fread(file->record, 1, MAX_ROW_SIZE, file->stream);
	format = known_format_of((struct text){ file->record, size });
	if (format)
		return known_format_fail(format, file->name);
	if (!encoding)
		encoding = utf16_encoding(file->record);
	if (!encoding && memchr(file->record, '\0', MIN(size, SNIFFED_SIZE)))
		return fail(
			"%s is not text.\nGive a log as CSV or JSON Lines, or an LTTng recording's folder. A trace needs no import.",
			file->name);
	/* The log is read twice, and as UTF-8, so a pipe or another encoding must be copied. */
	if (encoding || fseek(file->stream, 0, SEEK_SET) || is_stdin) {
		if (use_copy(file, size, encoding))
			return -1;
	}

	file->is_json = starts_with_brace(file);
	log_file_rewind(file);
	if (file->is_json)
		return check_is_built(LIBRARY_JANSSON, "importing JSON Lines");
	return 0;
}

void log_file_close(struct log_file *file)
{
	if (file->stream)
		fclose(file->stream);
	free(file->record);
	free(file->cells);
}

/* Returns the next byte, or EOF. A line end, whether LF, CR or CR LF, is one '\n'. */
static int next_byte(struct log_file *file)
{
	int byte = getc_unlocked(file->stream);

	if (byte == '\r') {
		const int following = getc_unlocked(file->stream);

		if (following != '\n')
			ungetc(following, file->stream);
		byte = '\n';
	}
	if (byte == '\n')
		file->next_line++;
	return byte;
}

/* Follows CSV's quotes through a record. */
struct quoting {
	bool is_inside;
	bool at_cell_start; /* there have been only spaces since the last separator */
	bool after_quote; /* a second quote now makes "", and so the quoted text goes on */
};

static void follow_quotes(struct quoting *quoting, int byte, char separator)
{
	const bool at_start = quoting->at_cell_start, was_inside = quoting->is_inside;

	/* A quote elsewhere, as in 5" disk, is an ordinary character. */
	if (byte == '"' && (quoting->is_inside || at_start || quoting->after_quote))
		quoting->is_inside = !quoting->is_inside;
	quoting->after_quote = was_inside && !quoting->is_inside;
	quoting->at_cell_start = !quoting->is_inside &&
				 (byte == separator || (at_start && byte == ' '));
}

int log_file_next(struct log_file *file, char separator, struct text *record)
{
	struct quoting quoting = { .at_cell_start = true };
	bool may_hide_rows = false;
	size_t size = 0;
	int byte;

	file->line = file->next_line;
	file->lacks_line_end = false;
	if (file->line == file->cut_line)
		return 0;
	for (byte = next_byte(file); byte != EOF; byte = next_byte(file)) {
		if (byte == '\n' && !quoting.is_inside)
			break;
		if (size == MAX_ROW_SIZE)
			return log_file_fail(
				file,
				"the row is longer than the limit of %s.\nLook for a quote that is not closed.",
				format_size(MAX_ROW_SIZE).text);
		file->record[size++] = (char)byte;
		if (separator)
			follow_quotes(&quoting, byte, separator);
		if (quoting.is_inside && byte == separator && file->next_line != file->line)
			may_hide_rows = true;
	}
	file->lacks_line_end = byte == EOF && file->next_line == file->line;
	if (quoting.is_inside)
		return log_file_fail(
			file, "a quote is never closed.\nWrite a quote inside a cell twice.");
	if (byte == EOF && !size)
		return 0;
	if (may_hide_rows)
		log_file_warn(
			file, WARNING_JOINED, file->line,
			"a quote makes one row of this line and the next ones. If they are rows "
			"of their own, remove that quote.");
	*record = (struct text){ file->record, size };
	return 1;
}

/* Converts @cell into the @room at @start, which is three times its size. Returns the size. */
static size_t from_windows_1252(struct text cell, char *start, size_t room)
{
	iconv_t converter = iconv_open("UTF-8", "WINDOWS-1252");
	const size_t replacement_size = strlen(REPLACEMENT_CHARACTER);
	char *to = start;

	/* Five bytes stand for no character. Without iconv's table, none does. */
	while (cell.size && room >= replacement_size) {
		if (converter != (iconv_t)-1 &&
		    iconv(converter, (char **)&cell.start, &cell.size, &to, &room) != (size_t)-1)
			break;
		if (room < replacement_size)
			break;
		to = mempcpy(to, REPLACEMENT_CHARACTER, replacement_size);
		room -= replacement_size;
		text_skip(&cell, 1);
	}
	if (converter != (iconv_t)-1)
		iconv_close(converter);
	return (size_t)(to - start);
}

const char *log_file_keep_cell(struct log_file *file, struct text cell)
{
	const size_t room = MAX_CONVERTED_SIZE - file->cells_size;
	char *start = file->cells + file->cells_size;
	size_t size;

	cell = text_trim(cell);
	if (is_utf8(cell)) {
		size = MIN(cell.size, room);
		memcpy(start, cell.start, size);
	} else {
		/* Spreadsheets on Windows save this, with no mark to say so. */
		size = from_windows_1252(cell, start, room);
		if (!file->warning_counts[WARNING_ENCODING])
			log_file_warn(file, WARNING_ENCODING, file->line,
				      "the text is not UTF-8, so it is taken as Windows-1252. For "
				      "another encoding, give --encoding.");
	}
	start[size] = '\0';
	file->cells_size = MIN(file->cells_size + size + 1, MAX_CONVERTED_SIZE);
	return start;
}
