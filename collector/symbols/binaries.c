// SPDX-License-Identifier: MIT
/* Parses the copies that mapped_files.c makes. It never touches a mapped file itself. */
#include "symbols/binaries.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEEP_LOADED_NS (60 * NS_PER_S)
#define MAX_TOTAL_SIZE ((size_t)32 << 20)
/* This many stay whatever their size, or one huge program would be read again for every stack. */
#define MIN_BINARIES 32
#define CODE_CHUNK_SIZE 4096

void binaries_init(struct binaries *binaries, bool unwinds)
{
	*binaries = (struct binaries){ .unwinds = unwinds };
	map_init(&binaries->by_key);
}

static void free_binary(struct binaries *binaries, struct binary *binary)
{
	binaries->size -= binary->size;
	errand_close(&binary->errand);
	elf_file_destroy(&binary->elf);
	elf_functions_destroy(&binary->functions);
	exidx_destroy(&binary->exidx);
	cfi_free(binary->cfi);
	if (binary->is_loaded)
		map_destroy_and_free(&binary->code);
	free(binary);
}

void binaries_destroy(struct binaries *binaries)
{
	map_for_each(&binaries->by_key, entry)
		free_binary(binaries, entry->pointer);
	map_destroy(&binaries->by_key);
}

static void add_size(struct binaries *binaries, struct binary *binary, size_t size)
{
	binary->size += size;
	binaries->size += size;
}

/* Loads the tables from the result of the binary's errand, unless that is late or has failed. */
static void take_tables(struct binaries *binaries, struct binary *binary)
{
	const int copy = binary->errand.output;
	struct stat status;

	if (binary->errand.state == ERRAND_LATE)
		return;
	if (binary->errand.state == ERRAND_DONE && !fstat(copy, &status) &&
	    elf_file_init(&binary->elf, copy)) {
		binary->is_loaded = true;
		add_size(binaries, binary, (size_t)status.st_blocks * STAT_BLOCK_SIZE);
		map_init(&binary->code);
		elf_functions_init(&binary->functions, &binary->elf, copy);
		if (binaries->unwinds) {
			exidx_init(&binary->exidx, &binary->elf, copy);
			binary->cfi = cfi_new(copy, binary->elf.size);
		}
	}
	errand_close(&binary->errand);
}

static COLD struct binary *try_to_load(struct binaries *binaries, struct binary *binary,
				       const struct mapping *mapping)
{
	const bool is_new = !binary;

	if (is_new)
		binary = map_get(&binaries->by_key, mapping->file->key, sizeof(*binary));
	else if (binary->errand.state == ERRAND_LATE || binary->failed_tgid == mapping->tgid)
		return binary;

	mapped_file_copy_tables(&binary->errand, mapping, binaries->unwinds);
	if (binary->errand.state == ERRAND_LATE)
		pr_warn("%s does not answer, so its frames have no names for now.",
			mapping->file->path);
	take_tables(binaries, binary);
	if (!binary->is_loaded)
		binary->failed_tgid = mapping->tgid;
	else if (!is_new)
		binaries->late_loads++;
	return binary;
}

struct binary *binaries_load(struct binaries *binaries, const struct mapping *mapping)
{
	struct binary *binary = map_find(&binaries->by_key, mapping->file->key)->pointer;

	if (unlikely(!binary || !binary->is_loaded))
		binary = try_to_load(binaries, binary, mapping);
	binary->last_use = ++binaries->uses;
	binary->used_at = binaries->time;
	return binary;
}

/* Returns the chunk of code with @number, or NULL. */
static COLD uint16_t *read_chunk(struct binaries *binaries, struct binary *binary,
				 const struct mapping *mapping, uint64_t number)
{
	uint16_t *chunk;

	if (binary->failed_tgid == mapping->tgid)
		return NULL;
	chunk = xcalloc(1, CODE_CHUNK_SIZE);
	if (!mapped_file_read(mapping, number * CODE_CHUNK_SIZE, chunk, CODE_CHUNK_SIZE)) {
		binary->failed_tgid = mapping->tgid;
		free(chunk);
		return NULL;
	}
	map_insert(&binary->code, number + 1)->pointer = chunk;
	add_size(binaries, binary, CODE_CHUNK_SIZE);
	return chunk;
}

bool binaries_read_code(struct binaries *binaries, const struct mapping *mapping, uint64_t address,
			uint16_t *halfword)
{
	struct binary *binary = binaries_load(binaries, mapping);
	const uint64_t offset = address - mapping->start + mapping->offset;
	const uint64_t number = offset / CODE_CHUNK_SIZE;
	const uint16_t *chunk;

	if (!binary->is_loaded)
		return false;
	chunk = map_find(&binary->code, number + 1)->pointer;
	if (!chunk)
		chunk = read_chunk(binaries, binary, mapping, number);
	if (!chunk)
		return false;
	*halfword = chunk[offset % CODE_CHUNK_SIZE / sizeof(*chunk)];
	return true;
}

/* Returns the entry of the binary that was used longest ago. There must be one. */
static struct map_entry *find_oldest(const struct binaries *binaries)
{
	struct map_entry *oldest = NULL;
	uint64_t last_use = UINT64_MAX;

	map_for_each(&binaries->by_key, entry) {
		const struct binary *binary = entry->pointer;

		if (binary->last_use < last_use) {
			last_use = binary->last_use;
			oldest = entry;
		}
	}
	if (!oldest)
		abort();
	return oldest;
}

static void remove_binary(struct binaries *binaries, struct map_entry *entry)
{
	const struct binary *binary = entry->pointer;

	/* Its frames are unnamed, and only naming them afresh would ask for the file again. */
	if (binary->errand.state == ERRAND_LATE)
		binaries->late_loads++;
	free_binary(binaries, entry->pointer);
	map_remove_entry(&binaries->by_key, entry);
}

void binaries_trim(struct binaries *binaries)
{
	while (binaries->by_key.count > MAX_BINARIES ||
	       (binaries->by_key.count > MIN_BINARIES && binaries->size > MAX_TOTAL_SIZE))
		remove_binary(binaries, find_oldest(binaries));
}

void binaries_sweep(struct binaries *binaries, uint64_t time)
{
	if (time < binaries->time + NS_PER_S)
		return;
	map_for_each(&binaries->by_key, entry) {
		struct binary *binary = entry->pointer;

		binary->failed_tgid = 0;
		if (binary->errand.state != ERRAND_LATE)
			continue;
		/* It counts as in use for as long as it is awaited. */
		binary->last_use = ++binaries->uses;
		binary->used_at = binaries->time;
		errand_check(&binary->errand);
		take_tables(binaries, binary);
		if (binary->is_loaded)
			binaries->late_loads++;
	}
	while (binaries->by_key.count) {
		struct map_entry *oldest = find_oldest(binaries);

		if (((struct binary *)oldest->pointer)->used_at + KEEP_LOADED_NS > binaries->time)
			break;
		remove_binary(binaries, oldest);
	}
	binaries->time = time;
}
