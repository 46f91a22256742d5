// SPDX-License-Identifier: MIT
/*
 * Only a field that is printed as it is can be given a meaning. One that is a part of a larger
 * expression stays a number, which is never wrong.
 */
#if WITH_TRACEEVENT
#include "formats/print_format.h"

#include <ctype.h>
#include <event-parse.h>
#include <stdlib.h>

static bool is_op(const struct tep_print_arg *arg, const char *op)
{
	return arg && arg->type == TEP_PRINT_OP && !strcmp(arg->op.op, op);
}

/* Returns the field that @arg is, or whose address it is; or NULL. */
static struct event_field *field_in(struct tracepoint *tracepoint, const struct tep_print_arg *arg)
{
	const char *name = NULL;

	if (!arg)
		return NULL;
	if (arg->type == TEP_PRINT_TYPE)
		return field_in(tracepoint, arg->typecast.item);
	if (is_op(arg, "&") && arg->op.left && arg->op.left->type == TEP_PRINT_NULL)
		return field_in(tracepoint, arg->op.right);
	if (arg->type == TEP_PRINT_FIELD)
		name = arg->field.name;
	else if (arg->type == TEP_PRINT_STRING)
		name = arg->string.string;
	else if (arg->type == TEP_PRINT_BITMASK)
		name = arg->bitmask.bitmask;
	else if (arg->type == TEP_PRINT_DYNAMIC_ARRAY && arg->dynarray.field)
		name = arg->dynarray.field->name;
	if (!name)
		return NULL;
	return (struct event_field *)tracepoint_field(tracepoint, text_of(name));
}

/* An enum that its driver has not exported with TRACE_DEFINE_ENUM() is a name, and no number. */
static bool parse_constant(const char *text, uint64_t *value)
{
	char *end;

	*value = strtoull(text, &end, 0);
	return end != text && !end[strspn(end, "uUlL")];
}

/* libtraceevent takes such an enum for 0, so that every flag made from one seems to be bit 0. */
static bool has_unknown_shifts(const struct tep_print_flag_sym *names)
{
	unsigned int ones = 0;

	for (uint64_t value; names; names = names->next)
		if (parse_constant(names->value, &value) && value == 1)
			ones++;
	return ones > 1;
}

static void take_names(struct event_field *field, enum field_kind kind,
		       const struct tep_print_flag_sym *names)
{
	if (!field || field->kind > FIELD_HEX || has_unknown_shifts(names))
		return;
	for (uint64_t value; names; names = names->next) {
		if (!parse_constant(names->value, &value))
			continue;
		field->names = make_room(field->names, field->name_count, sizeof(*field->names));
		field->names[field->name_count++] =
			(struct value_name){ value, xasprintf("%s", names->str) };
		field->kind = kind;
	}
}

/* @otherwise is what is printed instead if no flag is set, or NULL. */
static void take_flags(struct tracepoint *tracepoint, const struct tep_print_arg_flags *flags,
		       const struct tep_print_arg *otherwise)
{
	const struct tep_print_arg *operand = flags->field;
	struct event_field *field = field_in(tracepoint, operand);

	/* The bits that a mask would hide are shown in hex. */
	if (!field && is_op(operand, "&"))
		field = field_in(tracepoint, operand->op.left);
	if (!field || field->name_count)
		return;
	take_names(field, FIELD_FLAGS, flags->flags);
	copy_text(field->separator, sizeof(field->separator), flags->delim, SIZE_MAX);
	if (field->name_count && otherwise && otherwise->type == TEP_PRINT_ATOM)
		field->no_flags = xasprintf("%s", otherwise->atom.atom);
}

/* Makes @field an array of which the field in @length, if that is one, says how much is in use. */
static void take_array(struct tracepoint *tracepoint, struct event_field *field,
		       const struct tep_print_arg *length, bool is_bytes)
{
	const struct event_field *count = field_in(tracepoint, length);

	if (!field || field_is_number(field))
		return;
	if (is_bytes) {
		field->kind = FIELD_BYTES;
		field->element_size = 1;
	}
	if (count && field_is_number(count))
		field->length = count;
}

/* Looks for the helpers, such as __print_flags(), anywhere in @arg. */
static void take_helpers(struct tracepoint *tracepoint, const struct tep_print_arg *arg)
{
	if (!arg)
		return;
	switch (arg->type) {
	case TEP_PRINT_FLAGS:
		take_flags(tracepoint, &arg->flags, NULL);
		break;
	case TEP_PRINT_SYMBOL:
		take_names(field_in(tracepoint, arg->symbol.field), FIELD_SYMBOL,
			   arg->symbol.symbols);
		break;
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		take_array(tracepoint, field_in(tracepoint, arg->hex.field), arg->hex.size, true);
		break;
	case TEP_PRINT_INT_ARRAY:
		take_array(tracepoint, field_in(tracepoint, arg->int_array.field),
			   arg->int_array.count, false);
		break;
	case TEP_PRINT_TYPE:
		take_helpers(tracepoint, arg->typecast.item);
		break;
	case TEP_PRINT_OP:
		if (is_op(arg, ":") && arg->op.left && arg->op.left->type == TEP_PRINT_FLAGS)
			take_flags(tracepoint, &arg->op.left->flags, arg->op.right);
		take_helpers(tracepoint, arg->op.left);
		take_helpers(tracepoint, arg->op.right);
		break;
	default:
		break;
	}
}

/* @letters follow the 'p' of a conversion. See printk-formats.rst in the kernel. */
static void take_pointer(struct event_field *field, const char *letters)
{
	static const struct {
		const char *letters;
		enum field_kind kind;
	} arrays[] = { { "I4", FIELD_IPV4 }, { "I6", FIELD_IPV6 }, { "IS", FIELD_SOCKADDR },
		       { "M", FIELD_MAC },   { "m", FIELD_MAC },   { "U", FIELD_BYTES } };

	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++) {
		if (field->kind != FIELD_POINTER &&
		    text_starts_with(text_of(letters), arrays[i].letters)) {
			field->kind = arrays[i].kind;
			return;
		}
	}
	if (!field_is_number(field))
		return;
	if (letters[0] && strchr("SsFfB", letters[0]))
		field->kind = FIELD_FUNCTION;
	else if (letters[0] == 'a' && field->kind != FIELD_POINTER)
		field->kind = FIELD_HEX; /* a physical address */
	else
		field->kind = FIELD_POINTER;
}

/* Takes one conversion. @letter is its last, and @width the argument of its '*', or NULL. */
static void take_conversion(struct tracepoint *tracepoint, const char *letter,
			    const struct tep_print_arg *arg, const struct tep_print_arg *width)
{
	struct event_field *field = field_in(tracepoint, arg);

	if (!field)
		return;
	if (arg->type == TEP_PRINT_BITMASK && !field_is_number(field)) {
		field->kind = FIELD_BITMASK;
	} else if (letter[0] == 'p' && letter[1] == 'h') {
		take_array(tracepoint, field, width, true);
	} else if (letter[0] == 'p') {
		take_pointer(field, letter + 1);
	} else if (letter[0] == 's' && field->kind == FIELD_POINTER) {
		field->kind = FIELD_STRING_POINTER;
	} else if (letter[0] == 's' && !field_is_number(field) && field->element_size == 1) {
		field->kind = FIELD_STRING;
		take_array(tracepoint, field, width, false);
	} else if (tolower(letter[0]) == 'x' && field->kind == FIELD_NUMBER && !field->is_signed) {
		field->kind = FIELD_HEX;
	}
}

/* Pairs the conversions of the format with its arguments. Returns false if they run out first. */
static bool take_conversions(struct tracepoint *tracepoint, const struct tep_print_fmt *print)
{
	const struct tep_print_arg *arg = print->args;

	for (const char *at = strchr(print->format, '%'); at; at = strchr(at + 1, '%')) {
		const size_t flags = strspn(at + 1, "-+ #0123456789.*hlLzZtj");
		const struct tep_print_arg *width = NULL;

		for (size_t i = 1; i <= flags; i++) {
			if (at[i] == '*' && arg) {
				width = arg;
				arg = arg->next;
			}
		}
		at += 1 + flags;
		if (!*at)
			break;
		if (*at == '%')
			continue;
		if (!arg)
			return false;
		take_conversion(tracepoint, at, arg, width);
		arg = arg->next;
	}
	return true;
}

/* With 32 bits, an address looks like any number. So these fields are hidden to be safe. */
static void hide_longs(struct tracepoint *tracepoint)
{
	for (size_t i = 0; i < tracepoint->field_count; i++) {
		struct event_field *field = &tracepoint->fields[i];

		if (field->kind == FIELD_NUMBER && field->size == sizeof(uint32_t) &&
		    !strcmp(field->type, "unsigned long"))
			field->kind = FIELD_POINTER;
	}
}

void print_format_apply(struct tracepoint *tracepoint, const struct tep_event *event)
{
	const struct tep_print_fmt *print = &event->print_fmt;

	if (!print->format)
		return;
	if (!take_conversions(tracepoint, print) && strstr(print->format, "%p"))
		hide_longs(tracepoint);
	for (const struct tep_print_arg *arg = print->args; arg; arg = arg->next)
		take_helpers(tracepoint, arg);

	/* The pointers of a system call are the program's own. */
	for (size_t i = 0; i < tracepoint->field_count && !strcmp(event->system, "syscalls"); i++)
		if (tracepoint->fields[i].kind == FIELD_POINTER)
			tracepoint->fields[i].kind = FIELD_HEX;
}
#endif
