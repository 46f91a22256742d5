// SPDX-License-Identifier: MIT
#include "cli/recover_output.h"

#include <time.h>

#include "base/escape.h"
#include "base/json.h"
#include "model/priority.h"

#define BOOT_ID_SHOWN 8
#define FRAMES_SHOWN 12

/* A string in the bank, which may lack its NUL. */
#define STORED(array) ((struct text){ array, strnlen(array, sizeof(array)) })

static uint64_t realtime_of_end(const struct recovery *recovery)
{
	return recovery->end + (uint64_t)recovery->clocks.realtime_offset;
}

static void print_date(const struct recovery *recovery, FILE *to)
{
	const time_t seconds = (time_t)(realtime_of_end(recovery) / NS_PER_S);
	struct tm date;
	char text[64];

	if (recovery->clocks.time && localtime_r(&seconds, &date) &&
	    strftime(text, sizeof(text), "%F %T", &date))
		fprintf(to, " at %s", text);
}

static void print_ending(const struct recovery *recovery, FILE *to)
{
	const struct bank *bank = recovery->bank;
	const struct text boot_id = STORED(bank->header->boot_id);
	const bool is_oops = bank->crash ? bank->crash->is_oops : bank->state == RS_BOX_OOPSED;

	fprintf(to, "Recovered %s of ",
		format_duration(recovery->end - recovery->whole_since).text);
	fputs(boot_id.size ? "boot " : "a boot", to);
	put_printable(to, text_first(boot_id, BOOT_ID_SHOWN));
	if (bank->state == RS_BOX_RECORDING)
		fputs(", which ended without a shutdown", to);
	else
		fputs(is_oops ? ", which had an oops" : ", which ended in a panic", to);
	print_date(recovery, to);
	fputs(is_oops && bank->state == RS_BOX_PANICKED ? ", and then a panic.\n" : ".\n", to);
}

static void print_crash(const struct rs_box_crash *crash, FILE *to)
{
	struct text stack = STORED(crash->stack);

	fprintf(to, "On CPU %u: ", crash->cpu);
	put_printable(to, text_trim(STORED(crash->message)));
	fputc('\n', to);
	for (int count = 0; stack.size && count < FRAMES_SHOWN; count++) {
		fputs("    ", to);
		put_printable(to, text_split(&stack, '\n'));
		fputc('\n', to);
	}
}

static void print_activity(const struct last_activity *last, FILE *to)
{
	const struct formatted priority = format_priority(last->prio, last->policy);

	if (!last->tid) {
		fputs("the idle task", to);
	} else if (!last->name[0]) {
		fprintf(to, "thread %u", last->tid);
	} else {
		put_printable(to, text_of(last->name));
		if (last->prio < MAX_RT_PRIO && priority.text[0])
			fprintf(to, " (%s)", priority.text);
	}
	for (size_t i = 0; i < last->depth; i++)
		fprintf(to, ", inside %s", last->inside[i]);
}

static void print_cpu(const struct recovery *recovery, uint32_t cpu, FILE *to)
{
	const struct last_activity *last = &recovery->cpus[cpu];
	const uint64_t silence = recovery->end - last->time;

	switch (last->ending) {
	case CPU_UNSEEN:
		return;
	case CPU_RUNNING:
		if (silence > MIN_SILENCE_NS)
			fprintf(to, "CPU %u fell silent %s before the %s, in ", cpu,
				format_duration(silence).text,
				recovery->bank->crash ? "crash" : "others");
		else
			fprintf(to, "CPU %u was in ", cpu);
		print_activity(last, to);
		break;
	case CPU_IDLE:
		fprintf(to, "CPU %u was idle", cpu);
		if (silence > MIN_SILENCE_NS)
			fprintf(to, ", and had no event in the last %s",
				format_duration(silence).text);
		break;
	case CPU_OFFLINE:
		fprintf(to, "CPU %u was offline", cpu);
		break;
	case CPU_UNKNOWN:
		fprintf(to, "CPU %u's last events are damaged, so what it was doing is unknown",
			cpu);
		break;
	}
	fputs(".\n", to);
}

void recovery_print_text(const struct recovery *recovery, FILE *to)
{
	const struct bank *bank = recovery->bank;

	print_ending(recovery, to);
	if (bank->crash)
		print_crash(bank->crash, to);
	else if (bank->state != RS_BOX_RECORDING)
		fputs("Its message is damaged.\n", to);
	for (uint32_t cpu = 0; cpu < bank->header->ring_count; cpu++)
		print_cpu(recovery, cpu, to);
	if (recovery->start < recovery->whole_since)
		fprintf(to,
			"The trace begins %s earlier still, for the quieter CPUs. The others have a gap there.\n",
			format_duration(recovery->whole_since - recovery->start).text);
	if (recovery->damaged_blocks)
		fprintf(to,
			"%s of the rings' %s blocks were damaged. The trace marks what is lost.\n",
			format_count(recovery->damaged_blocks).text,
			format_count((uint64_t)bank->header->ring_blocks * bank->header->ring_count)
				.text);
}

static void put_crash(struct json *parent, const struct rs_box_crash *crash)
{
	struct json object, stack;

	if (!crash) {
		json_put_null(parent, "crash");
		return;
	}
	object = json_begin_object(parent, "crash", JSON_INLINE);
	json_put_string(&object, "kind", crash->is_oops ? "oops" : "panic");
	json_put_uint(&object, "cpu", crash->cpu);
	json_put_uint(&object, "tid", crash->tid);
	json_put_text(&object, "message", text_trim(STORED(crash->message)));
	stack = json_begin_array(&object, "stack", JSON_INLINE);
	for (struct text rest = STORED(crash->stack); rest.size;)
		json_put_text(&stack, NULL, text_split(&rest, '\n'));
	json_end(&stack);
	json_end(&object);
}

static void put_thread(struct json *cpu, const struct last_activity *last)
{
	json_put_uint(cpu, "tid", last->tid);
	if (!last->tid) {
		json_put_uint(cpu, "pid", 0);
		json_put_string(cpu, "thread", "swapper");
	} else if (!last->pid) {
		/* The reset came between the switch to this thread and the record of its name. */
		json_put_null(cpu, "pid");
		json_put_null(cpu, "thread");
	} else {
		json_put_uint(cpu, "pid", last->pid);
		json_put_string(cpu, "thread", last->name);
		json_put_string(cpu, "priority", format_priority(last->prio, last->policy).text);
	}
}

static void put_cpu(struct json *cpus, const struct recovery *recovery, uint32_t cpu)
{
	static const char *const states[] = {
		[CPU_RUNNING] = "running",
		[CPU_IDLE] = "idle",
		[CPU_OFFLINE] = "offline",
		[CPU_UNKNOWN] = "unknown",
	};
	const struct last_activity *last = &recovery->cpus[cpu];
	struct json object = json_begin_object(cpus, NULL, JSON_INLINE), inside;

	json_put_uint(&object, "cpu", cpu);
	json_put_string(&object, "state", states[last->ending]);
	if (last->ending != CPU_UNKNOWN) {
		json_put_uint(&object, "last_ts", last->time);
		json_put_uint(&object, "silent_ns", recovery->end - last->time);
	}
	if (last->ending == CPU_RUNNING) {
		put_thread(&object, last);
		inside = json_begin_array(&object, "inside", JSON_INLINE);
		for (size_t i = 0; i < last->depth; i++)
			json_put_string(&inside, NULL, last->inside[i]);
		json_end(&inside);
	}
	json_end(&object);
}

static const char *name_of_ending(enum rs_box_state state)
{
	if (state == RS_BOX_PANICKED)
		return "panic";
	return state == RS_BOX_OOPSED ? "oops" : "reset";
}

void recovery_print_json(const struct recovery *recovery, const char *file, FILE *to)
{
	const struct rs_box_header *header = recovery->bank->header;
	struct json out = json_output(to);
	struct json object = json_begin_object(&out, NULL, JSON_OUTER), cpus;

	json_put_string(&object, "ending", name_of_ending(recovery->bank->state));
	json_put_string(&object, "file", file);
	json_put_text(&object, "boot_id", STORED(header->boot_id));
	json_put_text(&object, "kernel", STORED(header->release));
	json_put_uint(&object, "start_ts", recovery->start);
	json_put_uint(&object, "end_ts", recovery->end);
	json_put_uint(&object, "window_ns", recovery->end - recovery->whole_since);
	if (recovery->clocks.time)
		json_put_uint(&object, "end_realtime_ns", realtime_of_end(recovery));
	else
		json_put_null(&object, "end_realtime_ns");
	json_put_uint(&object, "damaged_blocks", recovery->damaged_blocks);
	put_crash(&object, recovery->bank->crash);
	cpus = json_begin_array(&object, "cpus", JSON_ROWS);
	for (uint32_t cpu = 0; cpu < header->ring_count; cpu++)
		if (recovery->cpus[cpu].ending != CPU_UNSEEN)
			put_cpu(&cpus, recovery, cpu);
	json_end(&cpus);
	json_end(&object);
}
