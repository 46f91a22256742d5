// SPDX-License-Identifier: MIT
#include "model/field_values.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>

#include "model/sockets.h"

#define MAC_SIZE 6

static char *put_hex(char *to, struct text bytes, char separator)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < bytes.size; i++) {
		if (i)
			*to++ = separator;
		*to++ = digits[(uint8_t)bytes.start[i] >> 4];
		*to++ = digits[bytes.start[i] & 0xf];
	}
	return to;
}

static char *put_elements(char *to, const struct event_field *field, struct text bytes)
{
	const size_t size = field->element_size;

	*to++ = '{';
	for (size_t at = 0; at + size <= bytes.size; at += size) {
		const uint64_t value = read_number(bytes.start + at, size, field->is_signed);

		if (at)
			*to++ = ',';
		if (field_looks_like_address(field, value))
			to = stpcpy(to, "(pointer)");
		else if (field->is_signed)
			to += sprintf(to, "%" PRId64, (int64_t)value);
		else
			to += sprintf(to, "%" PRIu64, value);
	}
	*to++ = '}';
	return to;
}

/* Writes 32 bits at a time, the highest first. Unlike the kernel, it leaves out leading zeros. */
static char *put_bitmask(char *to, struct text bytes)
{
	const size_t word = sizeof(uint32_t);
	size_t count = bytes.size / word;

	while (count > 1 && !read_number(bytes.start + (count - 1) * word, word, false))
		count--;
	while (count--)
		to += sprintf(to, "%08" PRIx64 "%s",
			      read_number(bytes.start + count * word, word, false),
			      count ? "," : "");
	return to;
}

static char *put_address(char *to, int family, struct text bytes)
{
	inet_ntop(family, bytes.start, to, INET6_ADDRSTRLEN);
	return to + strlen(to);
}

static char *put_sockaddr(char *to, struct text bytes)
{
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address = { 0 };

	memcpy(&address, bytes.start, MIN(bytes.size, sizeof(address)));
	if (address.v4.sin_family == AF_INET6)
		return stpcpy(to, endpoint_text(address.v6.sin6_addr.s6_addr,
						ntohs(address.v6.sin6_port))
					  .text);
	if (address.v4.sin_family != AF_INET)
		return put_hex(to, bytes, ' ');
	to = put_address(to, AF_INET, (struct text){ (const char *)&address.v4.sin_addr, 4 });
	return to + sprintf(to, ":%u", ntohs(address.v4.sin_port));
}

static char *put_array(char *to, const struct event_field *field, struct text bytes)
{
	if (field->kind == FIELD_STRING)
		return mempcpy(to, bytes.start, bytes.size);
	if (field->kind == FIELD_ARRAY)
		return put_elements(to, field, bytes);
	if (field->kind == FIELD_BITMASK)
		return put_bitmask(to, bytes);
	if (field->kind == FIELD_IPV4 && bytes.size >= sizeof(struct in_addr))
		return put_address(to, AF_INET, bytes);
	if (field->kind == FIELD_IPV6 && bytes.size >= sizeof(struct in6_addr))
		return put_address(to, AF_INET6, bytes);
	if (field->kind == FIELD_MAC)
		return put_hex(to, text_first(bytes, MAC_SIZE), ':');
	if (field->kind == FIELD_SOCKADDR)
		return put_sockaddr(to, bytes);
	return put_hex(to, bytes, ' ');
}

struct text field_array_text(const struct event_field *field, struct text record,
			     char room[MAX_FIELD_TEXT])
{
	bool is_cut;
	const struct text bytes = field_bytes(field, text_first(record, RS_MAX_TEXT), &is_cut);
	char *end;

	if (field->kind == FIELD_STRING) {
		const size_t length = strnlen(bytes.start, bytes.size);

		if (length < bytes.size || !is_cut)
			return text_first(bytes, length);
	}
	end = put_array(room, field, bytes);
	if (is_cut)
		end = stpcpy(end, RS_CUT_MARK);
	return (struct text){ room, (size_t)(end - room) };
}

/* Does as the kernel's __print_flags(): the names in their order, and then any other bits in hex. */
static const char *name_flags(const struct event_field *field, uint64_t value,
			      char room[MAX_FIELD_TEXT])
{
	const char *separator = "";
	size_t size = 0;

	room[0] = '\0';
	if (!value && field->no_flags)
		return field->no_flags;
	for (size_t i = 0; i < field->name_count && value && size < RS_MAX_TEXT; i++) {
		const struct value_name *flag = &field->names[i];

		if (!flag->value || (value & flag->value) != flag->value)
			continue;
		value &= ~flag->value;
		size += (size_t)sprintf(room + size, "%s%.200s", separator, flag->name);
		separator = field->separator;
	}
	if (value)
		sprintf(room + size, "%s0x%" PRIx64, separator, value);
	return room;
}

const char *field_value_name(const struct event_field *field, uint64_t value,
			     char room[MAX_FIELD_TEXT])
{
	/* A name's value has the width of a long, whatever the field's own. */
	const uint64_t mask = UINT64_MAX >> (64 - 8 * field->size);

	if (field->kind == FIELD_FLAGS)
		return name_flags(field, value & mask, room);
	for (size_t i = 0; i < field->name_count; i++)
		if (!((field->names[i].value ^ value) & mask))
			return field->names[i].name;
	return NULL;
}
