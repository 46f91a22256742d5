// SPDX-License-Identifier: MIT
/*
 * bpf-recorder OBJECT MILLISECONDS ,EVENT,EVENT, COMMAND...
 * Copies the ring to the file "out" so often, or with 0 only when the command has ended.
 */
#include <bpf/libbpf.h>

#include "../../workloads/workload.h"

#define MAX_PROBES 32

static int copy_record(void *file, void *record, size_t size)
{
	return fwrite_unlocked(record, size, 1, file) == 1 ? 0 : -EIO;
}

static size_t attach(struct bpf_object *object, const char *events, struct bpf_link **links)
{
	struct bpf_program *program;
	size_t count = 0;
	char word[64];

	bpf_object__for_each_program(program, object)
	{
		snprintf(word, sizeof(word), ",%s,", bpf_program__name(program));
		if (strstr(events, word) && !(links[count++] = bpf_program__attach(program)))
			err(1, "attaching %s", word);
	}
	return count;
}

int main(int argc, char **argv)
{
	static char buffer[128 << 10];
	struct bpf_object *object = argc > 4 ? bpf_object__open(argv[1]) : NULL;
	struct bpf_link *links[MAX_PROBES];
	FILE *file = fopen("out", "w");
	struct ring_buffer *ring;
	uint64_t lost;
	size_t count;

	if (!object || !file)
		errx(2, "wrong arguments: see the source");
	MUST(bpf_object__load(object));
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	ring = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "ring"), copy_record, file,
				NULL);
	count = attach(object, argv[3], links);

	if (!MUST(fork()))
		MUST(execvp(argv[4], argv + 4));
	while (!MUST(waitpid(-1, NULL, number(argv[2]) ? WNOHANG : 0))) {
		sleep_for(number(argv[2]) * MS);
		MUST(ring_buffer__consume(ring));
	}
	while (count)
		bpf_link__destroy(links[--count]);

	MUST(ring_buffer__consume(ring));
	MUST(bpf_map__lookup_elem(bpf_object__find_map_by_name(object, ".bss"), &(int){ 0 },
				  sizeof(int), &lost, sizeof(lost), 0));
	return copy_record(file, &lost, sizeof(lost)) || fclose(file);
}
