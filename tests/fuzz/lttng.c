// SPDX-License-Identifier: MIT
/*
 * The input is a script, from which the target writes a well-formed LTTng recording and imports it.
 * Arbitrary bytes would mostly test libbabeltrace2's parsers, whose faults are not ours to mend.
 * Each line has words with tabs between them, and is one of:
 *
 *	release	VERSION			the kernel's
 *	TIME	CPU	NAME	FIELD...	an event; a user event if NAME has a colon
 *	lose	CPU	COUNT		the kernel discards events
 *	skip	CPU	COUNT		packets of the kernel's are missing
 *	garble	CPU			an event whose id is unknown
 *	cut	CPU			the kernel's stream ends within its last packet
 *
 * A FIELD is NAME=xVALUE, where x is a letter from add_field(). With a leading @ it is a context.
 * Whatever would make the recording malformed in another way is left out.
 */
#include <ctype.h>
#include <ftw.h>
#include <sys/stat.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

#include "base/text.h"
#include "fuzz.h"
#include "import/import.h"

#define CPUS 2
#define PACKET_SIZE 4096
#define MAX_LINES 128
#define MAX_LINE_SIZE 400 /* so that any event fits in a packet */
#define MAX_FIELDS 12
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* The packet header and context that the metadata declares. */
struct packet_header {
	uint32_t magic;
	uint32_t cpu_id;
	uint64_t timestamp_begin, timestamp_end, content_size, packet_size;
	uint64_t packet_seq_num, events_discarded;
};

static const char metadata_start[] =
	"/* CTF 1.8 */\n"
	"typealias integer { size = 8; align = 8; } := u8;\n"
	"typealias integer { size = 32; align = 8; } := u32;\n"
	"typealias integer { size = 64; align = 8; } := u64;\n"
	"typealias integer { size = 64; align = 8; signed = true; } := s64;\n"
	"typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;\n"
	"trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };\n"
	"clock { name = monotonic; uuid = \"12345678-1234-1234-1234-123456789abc\";\n"
	"	freq = 1000000000; offset = 1700000000000000000; absolute = true; };\n"
	"typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := stamp;\n"
	"stream { event.header := struct { u32 id; stamp timestamp; };\n"
	"	packet.context := struct { u32 cpu_id; stamp timestamp_begin; stamp timestamp_end;\n"
	"	u64 content_size; u64 packet_size; u64 packet_seq_num; u64 events_discarded; }; };\n";

struct stream {
	FILE *file;
	struct packet_header header; /* of the packet that is being filled */
	char events[PACKET_SIZE - sizeof(struct packet_header)];
	size_t size;
	bool is_cut;
};

struct trace {
	FILE *metadata;
	struct stream streams[CPUS];
	char *classes[MAX_LINES]; /* the declaration of each event class, by its id */
	uint32_t class_count;
};

struct recording {
	char *folder;
	struct trace kernel, user;
	char release[32];
	uint64_t time;
};

/* An event's contexts, or its payload: their declarations, and their bytes. */
struct fields {
	char declaration[MAX_FIELDS * 2 * MAX_LINE_SIZE];
	char bytes[MAX_LINE_SIZE + MAX_FIELDS * 16];
	size_t size;
};

static FILE *create(const char *folder, const char *name, unsigned int number)
{
	char *path = xasprintf(number < CPUS ? "%s/%s_%u" : "%s/%s", folder, name, number);
	FILE *file = fopen(path, "we");

	assert(file);
	free(path);
	return file;
}

static void begin_trace(struct trace *trace, const char *parent, const char *name)
{
	char *folder = xasprintf("%s/%s", parent, name);

	assert(!mkdir(folder, 0700));
	trace->metadata = create(folder, "metadata", CPUS);
	fputs(metadata_start, trace->metadata);
	for (unsigned int cpu = 0; cpu < CPUS; cpu++) {
		trace->streams[cpu].file = create(folder, "channel", cpu);
		trace->streams[cpu].header = (struct packet_header){ .magic = 0xc1fc1fc1,
								     .cpu_id = cpu };
	}
	free(folder);
}

/* Writes the packet that is being filled, and begins the next. */
static void end_packet(struct stream *stream)
{
	stream->header.content_size = 8 * (sizeof(stream->header) + stream->size);
	stream->header.packet_size = 8 * PACKET_SIZE;
	fwrite(&stream->header, sizeof(stream->header), 1, stream->file);
	fwrite(stream->events, sizeof(stream->events), 1, stream->file);
	stream->header.timestamp_begin = stream->header.timestamp_end;
	stream->header.packet_seq_num++;
	stream->size = 0;
}

static void end_trace(struct trace *trace, const char *domain, const char *release)
{
	fprintf(trace->metadata,
		"env { domain = \"%s\"; kernel_release = \"%s\"; vpid = 5; procname = \"app\"; };\n",
		domain, release);
	for (uint32_t id = 0; id < trace->class_count; id++) {
		fprintf(trace->metadata, "event { id = %u; %s };\n", id, trace->classes[id]);
		free(trace->classes[id]);
	}
	fclose(trace->metadata);
	for (struct stream *stream = trace->streams; stream < trace->streams + CPUS; stream++) {
		end_packet(stream);
		fflush(stream->file);
		if (stream->is_cut)
			assert(!ftruncate(fileno(stream->file),
					  ftell(stream->file) - PACKET_SIZE / 2));
		fclose(stream->file);
	}
}

static void put(struct fields *fields, const void *bytes, size_t size)
{
	memcpy(fields->bytes + fields->size, bytes, size);
	fields->size += size;
}

/* A sequence of bytes. Two hexadecimal digits make each, but any two characters will do. */
static void put_sequence(struct fields *fields, const char *hex)
{
	const uint32_t count = (uint32_t)strlen(hex) / 2;

	put(fields, &count, sizeof(count));
	for (size_t i = 0; i < count; i++) {
		const char digits[] = { hex[2 * i], hex[2 * i + 1], '\0' };

		put(fields, &(uint8_t){ (uint8_t)strtoul(digits, NULL, 16) }, 1);
	}
}

/* Adds the field in @word, unless its name is unfit or taken, or its type unknown. */
static void add_field(struct fields *fields, char *word)
{
	char *end = fields->declaration + strlen(fields->declaration);
	const size_t room = sizeof(fields->declaration) - (size_t)(end - fields->declaration);
	const char *name = strsep(&word, "="), *value;
	char declared[MAX_LINE_SIZE + 8];
	uint64_t number;

	snprintf(declared, sizeof(declared), " _%s ", name);
	if (!word || !*word || !islower((unsigned char)*name) ||
	    name[strspn(name, NAME_CHARACTERS)] || strstr(fields->declaration, declared))
		return;
	value = word + 1;
	number = strtoull(value, NULL, 10);

	switch (*word) {
	case 'i':
	case 'u':
		snprintf(end, room, "%s%s;", *word == 'i' ? "s64" : "u64", declared);
		put(fields, &number, sizeof(number));
		break;
	case 'f':
		snprintf(end, room, "f64%s;", declared);
		put(fields, &(double){ strtod(value, NULL) }, sizeof(double));
		break;
	case 's':
		snprintf(end, room, "string%s;", declared);
		put(fields, value, strlen(value) + 1);
		break;
	case 'b':
		snprintf(end, room, "u32 __%s_length; u8%s[__%s_length];", name, declared, name);
		put_sequence(fields, value);
		break;
	case 't': /* a structure with a variant in it */
		snprintf(end, room,
			 "struct { enum : u8 { a, b } tag; variant <tag> { u64 a; f64 b; } v; }%s;",
			 declared);
		put(fields, &(uint8_t){ number % 2 }, 1);
		put(fields, &number, sizeof(number));
		break;
	default:
		break;
	}
}

/* libbabeltrace2 2.0 aborts on a sequence or a variant in an event class's own context. */
static bool is_fit_for_context(const char *word)
{
	return !strstr(word, "=b") && !strstr(word, "=t");
}

/* Returns the id of the class with this @declaration, which it takes over. */
static uint32_t class_id(struct trace *trace, char *declaration)
{
	for (uint32_t id = 0; id < trace->class_count; id++) {
		if (!strcmp(trace->classes[id], declaration)) {
			free(declaration);
			return id;
		}
	}
	trace->classes[trace->class_count] = declaration;
	return trace->class_count++;
}

static void write_event(struct stream *stream, uint32_t id, uint64_t time,
			const struct fields *contexts, const struct fields *payload)
{
	const size_t size = sizeof(id) + sizeof(time) + contexts->size + payload->size;
	char *to;

	if (stream->size + size > sizeof(stream->events))
		end_packet(stream);
	to = mempcpy(stream->events + stream->size, &id, sizeof(id));
	to = mempcpy(to, &time, sizeof(time));
	to = mempcpy(to, contexts->bytes, contexts->size);
	memcpy(to, payload->bytes, payload->size);
	stream->size += size;
	stream->header.timestamp_end = time;
}

/* Adds the event in @words: its name, and then its fields. */
static void add_event(struct recording *recording, unsigned int cpu, char *words)
{
	const char *name = strsep(&words, "\t");
	struct fields contexts = { 0 }, payload = { 0 };
	struct trace *trace = &recording->kernel;
	char *declaration;

	if (!*name || name[strspn(name, NAME_CHARACTERS ":")])
		return;
	if (strchr(name, ':'))
		trace = &recording->user;
	for (size_t i = 0; i < MAX_FIELDS && words; i++) {
		char *word = strsep(&words, "\t");

		if (*word != '@')
			add_field(&payload, word);
		else if (is_fit_for_context(word))
			add_field(&contexts, word + 1);
	}
	declaration = xasprintf("name = \"%s\"; context := struct { %s }; fields := struct { %s };",
				name, contexts.declaration, payload.declaration);
	write_event(&trace->streams[cpu], class_id(trace, declaration), recording->time, &contexts,
		    &payload);
}

static void run_line(struct recording *recording, char *line)
{
	static const struct fields none;
	const char *first = strsep(&line, "\t"), *second = strsep(&line, "\t");
	struct stream *stream;
	unsigned int cpu;

	if (!second)
		return;
	cpu = strtoul(second, NULL, 10) % CPUS;
	stream = &recording->kernel.streams[cpu];

	if (!strcmp(first, "release")) {
		copy_text(recording->release, sizeof(recording->release), second,
			  strspn(second, NAME_CHARACTERS ".-"));
	} else if (!strcmp(first, "garble")) {
		write_event(stream, UINT32_MAX, recording->time, &none, &none);
	} else if (!strcmp(first, "cut")) {
		stream->is_cut = true;
	} else if (line && !strcmp(first, "lose")) {
		end_packet(stream);
		stream->header.events_discarded += (uint32_t)strtoul(line, NULL, 10);
	} else if (line && !strcmp(first, "skip")) {
		end_packet(stream);
		stream->header.packet_seq_num += (uint32_t)strtoul(line, NULL, 10);
	} else if (line) {
		/* Time never goes back, and stays far from overflowing the clock. */
		const uint64_t time = strtoull(first, NULL, 10) % (UINT64_C(1) << 48);

		recording->time = MAX(recording->time, time);
		add_event(recording, cpu, line);
	}
}

static int remove_path(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

/* If a stream is closed between its last good batch and its damage, libbabeltrace2 leaks the error. */
const char *__lsan_default_suppressions(void)
{
	return "leak:bt_current_thread_error_append_cause_from_component";
}

/* That library has no frame pointers, so only the slow unwinder reaches the function above. */
const char *__asan_default_options(void)
{
	return "fast_unwind_on_malloc=0:malloc_context_size=8";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));
	struct destination destination = { .create = open_sink };
	char *script = as_string(data, size), *rest = script;
	const char *parent = getenv("TMPDIR");

	recording->folder = xasprintf("%s/fuzz-XXXXXX", parent ? parent : "/tmp");
	assert(mkdtemp(recording->folder));
	begin_trace(&recording->kernel, recording->folder, "kernel");
	begin_trace(&recording->user, recording->folder, "ust");
	for (size_t i = 0; i < MAX_LINES && rest; i++) {
		char *line = strsep(&rest, "\n");

		if (strlen(line) < MAX_LINE_SIZE)
			run_line(recording, line);
	}
	end_trace(&recording->kernel, "kernel", recording->release);
	end_trace(&recording->user, "ust", "");

	forget_errors();
	assert(import_lttng(recording->folder, &destination) || destination.bytes);
	/* That would be this file's mistake, and the input would test nothing. */
	assert(!strstr(first_error(), "/metadata"));

	assert(!nftw(recording->folder, remove_path, 4, FTW_DEPTH | FTW_PHYS));
	free(recording->folder);
	free(recording);
	free(script);
	return 0;
}
