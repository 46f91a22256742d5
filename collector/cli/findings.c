// SPDX-License-Identifier: MIT
/* Lays out doctor's findings, in columns or as JSON. */
#include "cli/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VERDICT_WIDTH 8
#define CHECK_WIDTH 12

static const char *const verdict_names[] = { "ok", "note", "problem" };

void findings_begin(struct findings *findings, bool is_json)
{
	struct json out = json_output(stdout);

	*findings = (struct findings){ .is_json = is_json };
	if (!is_json)
		return;
	findings->object = json_begin_object(&out, NULL, JSON_OUTER);
	findings->list = json_begin_array(&findings->object, "findings", JSON_ROWS);
}

void findings_add(struct findings *findings, const char *check, enum verdict verdict,
		  const char *format, ...)
{
	char text[2048], *remedy = text;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	/* This ends the text at its first line, and leaves NULL if there is no remedy. */
	strsep(&remedy, "\n");

	if (findings->is_json) {
		struct json row = json_begin_object(&findings->list, NULL, JSON_INLINE);

		json_put_string(&row, "check", check);
		json_put_string(&row, "verdict", verdict_names[verdict]);
		json_put_string(&row, "finding", text);
		json_put_string(&row, "remedy", remedy);
		json_end(&row);
	} else {
		printf("%-*s%-*s%s\n", VERDICT_WIDTH, verdict_names[verdict], CHECK_WIDTH, check,
		       text);
		while (remedy)
			printf("%*s%s\n", VERDICT_WIDTH + CHECK_WIDTH, "", strsep(&remedy, "\n"));
	}
	findings->count++;
	if (verdict == VERDICT_PROBLEM)
		findings->problems++;
}

void findings_finish(struct findings *findings)
{
	if (findings->is_json) {
		json_end(&findings->list);
		json_put_uint(&findings->object, "problems", findings->problems);
		json_end(&findings->object);
	} else if (findings->problems == 0) {
		printf("\nNo problem found.\n");
	} else if (findings->problems == 1) {
		printf("\n1 problem is in the way of recording.\n");
	} else {
		printf("\n%u problems are in the way of recording.\n", findings->problems);
	}
}
