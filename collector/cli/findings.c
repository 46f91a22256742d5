// SPDX-License-Identifier: MIT
#include "cli/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"

#define VERDICT_WIDTH 8
#define CHECK_WIDTH 12

static const char *const verdict_names[] = { "ok", "note", "problem" };

static void print_json_string(const char *text)
{
	if (text)
		put_json(stdout, text_of(text));
	else
		printf("null");
}

void findings_add(struct findings *findings, const char *check, enum verdict verdict,
		  const char *format, ...)
{
	char text[2048], *remedy = text;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	strsep(&remedy, "\n");

	if (findings->json) {
		printf("%s\n    {\"check\": \"%s\", \"verdict\": \"%s\", \"finding\": ",
		       findings->count ? "," : "{\n  \"findings\": [", check,
		       verdict_names[verdict]);
		print_json_string(text);
		printf(", \"remedy\": ");
		print_json_string(remedy);
		printf("}");
	} else {
		printf("%-*s%-*s%s\n", VERDICT_WIDTH, verdict_names[verdict], CHECK_WIDTH, check,
		       text);
		while (remedy)
			printf("%*s%s\n", VERDICT_WIDTH + CHECK_WIDTH, "", strsep(&remedy, "\n"));
	}
	findings->count++;
	findings->problems += verdict == VERDICT_PROBLEM;
}

void findings_finish(const struct findings *findings)
{
	if (findings->json)
		printf("\n  ],\n  \"problems\": %u\n}\n", findings->problems);
	else if (findings->problems)
		printf("\n%u problem%s in the way of recording.\n", findings->problems,
		       findings->problems == 1 ? " is" : "s are");
	else
		printf("\nNo problem found.\n");
}
