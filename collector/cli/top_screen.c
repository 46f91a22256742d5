// SPDX-License-Identifier: MIT
/* It uses three codes of the VT100, which every serial terminal has, and so needs no terminfo. */
#include "cli/top_screen.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/table_print.h"
#include "base/units.h"

#define CURSOR_HOME "\033[H"
#define ERASE_LINE_END "\033[K"
#define ERASE_BELOW "\033[J"

/* A serial console does not tell its size. */
#define CONSOLE_COLUMNS 80
#define CONSOLE_LINES 24
#define PLAIN_ROWS 20
/* Each table takes a blank line and one for its headings. */
#define TABLE_OVERHEAD 2

void screen_open(struct screen *screen, uint64_t origin)
{
	const char *type = getenv("TERM");
	struct termios keys;

	screen->origin = origin;
	screen->redraws = !screen->is_json && isatty(STDOUT_FILENO) &&
			  (!type || strcmp(type, "dumb") != 0);
	/* A job in the background would be stopped for touching the terminal's settings. */
	screen->has_keys = screen->redraws && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
			   !tcgetattr(STDIN_FILENO, &screen->saved);
	setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
	if (!screen->has_keys)
		return;
	keys = screen->saved;
	keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	/* Ctrl-Z would leave the terminal like this. */
	keys.c_cc[VSUSP] = _POSIX_VDISABLE;
	keys.c_cc[VMIN] = keys.c_cc[VTIME] = 0;
	tcsetattr(STDIN_FILENO, TCSANOW, &keys);
}

void screen_close(struct screen *screen)
{
	if (screen->has_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &screen->saved);
	screen->has_keys = false;
}

char screen_key(const struct screen *screen)
{
	char key = 0;

	if (screen->has_keys && read(STDIN_FILENO, &key, 1) != 1)
		return 0;
	return key;
}

static void print_json(const struct load *load, uint64_t time, const struct table *tables)
{
	static const char *const keys[FRAME_TABLES] = { "cpus", "threads", "irqs", "disks" };
	struct json out = json_output(stdout);
	struct json object = json_begin_object(&out, NULL, JSON_INLINE);

	json_put_uint(&object, "ts", load->start);
	json_put_uint(&object, "duration_ns", time - load->start);
	json_put_uint(&object, "lost", load->period.lost);
	json_put_bool(&object, "losing", load->dropped_below);
	json_put_uint(&object, "started", load->period.births);
	json_put_uint(&object, "exited", load->period.exits);
	for (int i = 0; i < FRAME_TABLES; i++) {
		struct json array = json_begin_array(&object, keys[i], JSON_INLINE);

		for (size_t row = 0; row < tables[i].row_count; row++) {
			struct json each = json_begin_object(&array, NULL, JSON_INLINE);

			table_put_json_row(&tables[i], row, &each);
			json_end(&each);
		}
		json_end(&array);
	}
	json_end(&object);
}

/* Shares out the @lines of a screen. The threads get what the other tables leave. */
static void fit_rows(size_t rows[FRAME_TABLES], const struct table *tables, size_t lines)
{
	/* The first line is the heading, and the last holds the cursor. */
	size_t used = 2 + TABLE_OVERHEAD;

	rows[FRAME_CPUS] = MIN(tables[FRAME_CPUS].row_count, MAX(lines / 4, 1));
	rows[FRAME_IRQS] = MIN(tables[FRAME_IRQS].row_count, lines / 8);
	rows[FRAME_DISKS] = MIN(tables[FRAME_DISKS].row_count, lines / 12);
	for (int i = 0; i < FRAME_TABLES; i++)
		if (i != FRAME_THREADS && rows[i])
			used += rows[i] + TABLE_OVERHEAD;
	rows[FRAME_THREADS] = lines - MIN(used, lines);
}

static void write_heading(FILE *to, const struct screen *screen, const struct load *load,
			  uint64_t time, const struct frame_options *options)
{
	fprintf(to, "At %.1f s: ", (double)(time - screen->origin) / NS_PER_S);
	if (load->period.lost || load->dropped_below)
		fputs("events were LOST, so figures are too low.", to);
	else
		fprintf(to, "%s threads began, %s ended.", format_count(load->period.births).text,
			format_count(load->period.exits).text);
	fprintf(to, " By %s.%s\n", thread_order_names[options->order],
		screen->has_keys ? " Keys: c r i l n q" : "");
}

/* Writes @text over the last frame. A line is cut rather than wrapped. */
static void redraw(char *text, struct terminal_size size)
{
	fputs(CURSOR_HOME, stdout);
	for (size_t count = 1; count < size.lines && text && *text; count++) {
		const char *line = strsep(&text, "\n");

		printf("%.*s" ERASE_LINE_END "\n", (int)bytes_within(line, size.columns - 1), line);
	}
	fputs(ERASE_BELOW, stdout);
}

static void print_text(const struct screen *screen, const struct load *load, uint64_t time,
		       const struct frame_options *options, struct table *tables)
{
	size_t rows[FRAME_TABLES] = { SIZE_MAX, PLAIN_ROWS, PLAIN_ROWS, PLAIN_ROWS };
	struct terminal_size size = terminal_size();
	char *text = NULL;
	size_t text_size;
	FILE *to = open_memstream(&text, &text_size);

	if (!to)
		out_of_memory();
	if (!size.columns)
		size.columns = screen->redraws ? CONSOLE_COLUMNS : USUAL_WIDTH;
	if (!size.lines)
		size.lines = CONSOLE_LINES;
	if (screen->redraws)
		fit_rows(rows, tables, size.lines);
	if (rows[FRAME_CPUS] < tables[FRAME_CPUS].row_count)
		table_sort(&tables[FRAME_CPUS], "busy_ns");

	write_heading(to, screen, load, time, options);
	for (int i = 0; i < FRAME_TABLES; i++) {
		if (screen->top && i != FRAME_CPUS)
			rows[i] = screen->redraws ? MIN(rows[i], screen->top) : screen->top;
		if (!tables[i].row_count || !rows[i])
			continue;
		putc('\n', to);
		table_write(to, size.columns - screen->redraws, &tables[i], rows[i], 0);
	}
	if (fclose(to))
		out_of_memory();
	if (screen->redraws)
		redraw(text, size);
	else
		puts(text);
	free(text);
}

void screen_show(const struct screen *screen, const struct load *load, uint64_t time,
		 const struct frame_options *options)
{
	struct table tables[FRAME_TABLES];

	frame_make(tables, load, time, options);
	if (screen->is_json)
		print_json(load, time, tables);
	else
		print_text(screen, load, time, options, tables);
	fflush(stdout);
	for (int i = 0; i < FRAME_TABLES; i++)
		table_destroy(&tables[i]);
}
