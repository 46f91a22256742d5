// SPDX-License-Identifier: MIT
/* Lists the return addresses of a copied stack, by cached rules. */
#include "symbols/quick_unwind.h"

#include <stdlib.h>

#include "base/map.h"

#define PAIR_BITS 9

#define GAVE_UP ((struct quick_result){ 0 })

enum quick_kind {
	QUICK_NONE, /* the frame needs the full unwinder */
	QUICK_LAST, /* it is the outermost, or lies in no file */
	QUICK_FROM_SP,
	QUICK_FROM_FP,
};

/* What a struct unwind_rule says of the pc, the stack pointer and the frame pointer. */
struct quick_rule {
	uint64_t key;
	int32_t cfa_offset;
	uint16_t span;
	/* How far below the frame address each is saved, or 0 if it is still in its register. */
	uint16_t return_at, fp_at;
	uint8_t return_reg;
	uint8_t kind; /* an enum quick_kind */
};

/* Where a rule comes from if it is not in the cache. */
struct source {
	const struct rs_convention *abi;
	rule_finder *find;
	void *context;
};

void quick_unwinder_clear(struct quick_unwinder *unwinder)
{
	free(unwinder->rules);
	unwinder->rules = NULL;
}

static struct quick_rule shorten(const struct unwind_rule *rule, const struct rs_convention *abi)
{
	struct quick_rule quick = { .kind = QUICK_NONE };

	if (rule->kind == RULE_OUTERMOST)
		quick.kind = QUICK_LAST;
	if (rule->kind != RULE_SAVED_REGISTERS || rule->return_reg == abi->sp)
		return quick;

	if (rule->cfa_reg == abi->sp)
		quick.kind = QUICK_FROM_SP;
	else if (rule->cfa_reg == abi->fp)
		quick.kind = QUICK_FROM_FP;
	quick.cfa_offset = rule->cfa_offset;
	quick.span = rule->span;
	quick.return_reg = rule->return_reg;
	for (size_t i = 0; i < rule->saved_count; i++) {
		const struct saved_register *saved = &rule->saved[i];

		if (saved->reg == rule->return_reg)
			quick.return_at = rule->span - saved->offset;
		if (saved->reg == abi->fp)
			quick.fp_at = rule->span - saved->offset;
	}
	return quick;
}

static COLD struct quick_rule learn(const struct source *source, uint64_t pc, bool is_exact)
{
	const struct unwind_rule *rule = source->find(source->context, pc, is_exact);

	if (rule)
		return shorten(rule, source->abi);
	/* Code from a JIT has no file, but the full unwinder may find a way out of it. */
	return (struct quick_rule){ .kind = is_exact ? QUICK_NONE : QUICK_LAST };
}

/*
 * Returns the rule at @pc. @seed stands for the mappings and the ABI. The cache is made of pairs,
 * so that two frames of one stack do not push each other out.
 */
static ALWAYS_INLINE const struct quick_rule *rule_at(struct quick_rule *cache, uint64_t seed,
						      const struct source *source, uint64_t pc,
						      bool is_exact)
{
	/* A return address has the rule of the call before it, and so needs another key. */
	const uint64_t key = (is_exact ? seed * HASH_MULTIPLIER : seed) ^ pc;
	struct quick_rule *pair = &cache[2 * (key * HASH_MULTIPLIER >> (64 - PAIR_BITS))];

	if (likely(pair[0].key == key))
		return &pair[0];
	if (likely(pair[1].key == key))
		return &pair[1];
	pair[1] = pair[0];
	pair[0] = learn(source, pc, is_exact);
	pair[0].key = key;
	return &pair[0];
}

static ALWAYS_INLINE uint64_t word_at(const uint8_t *from, size_t word)
{
	uint64_t value;
	uint32_t value32;

	if (word == sizeof(value)) {
		memcpy(&value, from, sizeof(value));
		return value;
	}
	memcpy(&value32, from, sizeof(value32));
	return value32;
}

/* The body of quick_unwind(), for a constant size of @word. */
static ALWAYS_INLINE struct quick_result walk(struct quick_rule *cache, uint64_t seed,
					      const struct source *source,
					      const struct raw_stack *raw, size_t word,
					      rs_u64 *frames)
{
	const struct rs_convention *abi = source->abi;
	const rs_u64 *registers = raw->words + raw->fields.kernel_count + 1;
	const uint64_t bottom = registers[abi->sp], size = raw->fields.copied;
	const uint8_t *copy = raw->copy;
	/* Both are offsets in the copy. */
	uint64_t sp = 0, fp = registers[abi->fp] - bottom;
	uint64_t pc = raw->words[raw->fields.kernel_count];
	const struct quick_rule *rule = rule_at(cache, seed, source, pc, true);

	for (size_t depth = 0; depth < RS_MAX_USER_FRAMES; depth++) {
		uint64_t cfa = (uint64_t)rule->cfa_offset;

		frames[depth] = pc;
		if (likely(rule->kind == QUICK_FROM_SP))
			cfa += sp;
		else if (rule->kind == QUICK_FROM_FP)
			cfa += fp;
		else if (rule->kind == QUICK_LAST)
			return (struct quick_result){ .count = (uint8_t)(depth + 1) };
		else
			return GAVE_UP;

		/* The saved registers must lie in the copy, and above the frame before. */
		if (unlikely(cfa > size || cfa < sp + rule->span)) {
			/* No unwinder can go on without the return address. */
			if (rule->return_at && cfa - rule->return_at >= size)
				return (struct quick_result){ (uint8_t)(depth + 1),
							      .is_cut = true };
			return GAVE_UP;
		}

		/* Only the innermost function can have its caller in a register. */
		if (likely(rule->return_at))
			pc = word_at(copy + cfa - rule->return_at, word);
		else if (!depth && rule->return_reg < abi->register_count)
			pc = registers[rule->return_reg];
		else
			return GAVE_UP;
		if (rule->fp_at)
			fp = word_at(copy + cfa - rule->fp_at, word) - bottom;
		sp = cfa;
		rule = rule_at(cache, seed, source, pc, false);
	}
	return (struct quick_result){ RS_MAX_USER_FRAMES, .is_cut = true };
}

struct quick_result quick_unwind(struct quick_unwinder *unwinder, const struct raw_stack *raw,
				 uint64_t version, rule_finder *find, void *context,
				 rs_u64 frames[RS_MAX_USER_FRAMES])
{
	const struct source source = { rs_convention(raw->fields.abi), find, context };
	const uint64_t seed = (version + raw->fields.abi) * HASH_MULTIPLIER;

	if (raw->fields.user_count != 1 + source.abi->register_count)
		return GAVE_UP;
	if (unlikely(!unwinder->rules))
		unwinder->rules = xcalloc(2 << PAIR_BITS, sizeof(*unwinder->rules));
	if (source.abi->word == sizeof(uint64_t))
		return walk(unwinder->rules, seed, &source, raw, sizeof(uint64_t), frames);
	return walk(unwinder->rules, seed, &source, raw, sizeof(uint32_t), frames);
}
