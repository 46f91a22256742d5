// SPDX-License-Identifier: MIT
/* Tests the quick unwinder against unwind_by_rule(), on random rules and stacks. */
#include "unit.h"

#include "symbols/quick_unwind.h"

#define CODE UINT64_C(0x400000)
#define STACK UINT64_C(0x7000000)
#define FUNCTIONS 12
#define STACK_WORDS 400

/* A process in which each byte of code is a function, with a rule of its own. */
struct process {
	const struct rs_convention *abi;
	struct unwind_rule rules[FUNCTIONS];
	unsigned int searches;
	rs_u64 words[1 + RS_MAX_REGISTERS];
	uint8_t stack[STACK_WORDS * sizeof(uint64_t)];
	struct raw_stack raw;
};

static const struct unwind_rule *find_rule(void *context, uint64_t pc, bool is_exact)
{
	struct process *process = context;
	const uint64_t function = pc - !is_exact - CODE;

	process->searches++;
	return function < FUNCTIONS ? &process->rules[function] : NULL;
}

static void save(struct unwind_rule *rule, uint8_t reg, uint32_t offset)
{
	rule->saved[rule->saved_count++] = (struct saved_register){ reg, (uint16_t)offset };
}

static struct unwind_rule random_rule(uint64_t *seed, const struct rs_convention *abi)
{
	const uint8_t other = 1, cfa_regs[] = { abi->sp, abi->sp, abi->sp, abi->fp };
	struct unwind_rule rule = {
		.kind = RULE_SAVED_REGISTERS,
		.cfa_reg = cfa_regs[random_below(seed, ARRAY_SIZE(cfa_regs))],
		.return_reg = abi->caller & RS_ON_STACK ? abi->register_count : abi->caller,
		.cfa_offset = (int32_t)((2 + random_below(seed, 16)) * abi->word),
		.span = 3 * abi->word,
	};

	if (!random_below(seed, 12))
		rule.kind = random_below(seed, 3) ? RULE_OUTERMOST : RULE_NONE;
	if (!random_below(seed, 20))
		rule.cfa_reg = other;
	if (!random_below(seed, 20))
		return (struct unwind_rule){ .kind = RULE_SAVED_REGISTERS,
					     .cfa_reg = abi->sp,
					     .return_reg = rule.return_reg };
	save(&rule, rule.return_reg, random_below(seed, 2) * abi->word);
	save(&rule, random_below(seed, 2) ? abi->fp : other, 2 * abi->word);
	return rule;
}

/* Returns a return address, or now and then an address in the stack. */
static uint64_t random_word(uint64_t *seed, const struct rs_convention *abi, uint32_t rarity)
{
	if (!random_below(seed, rarity))
		return STACK + (uint64_t)random_below(seed, STACK_WORDS) * abi->word;
	return CODE + 1 + random_below(seed, FUNCTIONS);
}

static void take_random_stack(struct process *process, uint64_t *seed, enum rs_abi abi)
{
	const struct rs_convention *convention = process->abi;

	for (size_t i = 0; i < ARRAY_SIZE(process->words); i++)
		process->words[i] = random_word(seed, convention, 10);
	process->words[1 + convention->sp] = STACK;
	process->words[1 + convention->fp] = random_word(seed, convention, 1);
	for (size_t i = 0; i < STACK_WORDS; i++) {
		const uint64_t word = random_word(seed, convention, 6);

		memcpy(process->stack + i * convention->word, &word, convention->word);
	}
	process->raw = (struct raw_stack){
		.fields = { .abi = abi,
			    .user_count = 1 + convention->register_count,
			    .copied = random_below(seed, STACK_WORDS) * convention->word },
		.words = process->words,
		.copy = process->stack,
	};
}

/* Returns whether the return address that @rule saves lies outside the copy. */
static bool lacks_return_address(const struct unwind_rule *rule, const struct unwind_state *state)
{
	const uint64_t cfa = state->regs[rule->cfa_reg] + (uint64_t)rule->cfa_offset;
	uint64_t pc;

	return rule->kind == RULE_SAVED_REGISTERS && rule->saved_count &&
	       !unwind_read_stack(state, cfa - rule->span + rule->saved[0].offset, &pc);
}

/* Checks each of the quick unwinder's @frames, and its reason for stopping. */
static void check(struct process *process, const rs_u64 *frames, struct quick_result result)
{
	struct unwind_state state = {
		.abi = process->abi,
		.pc = process->words[0],
		.pc_is_exact = true,
		.stack_address = STACK,
		.stack = process->stack,
		.stack_size = process->raw.fields.copied,
	};
	const struct unwind_rule *rule;

	memcpy(state.regs, process->words + 1, process->abi->register_count * sizeof(uint64_t));
	for (size_t i = 0; i + 1 < result.count; i++) {
		const uint64_t lowest_sp = state.regs[state.abi->sp] + !state.pc_is_exact;

		assert_int_equal(frames[i], state.pc);
		rule = find_rule(process, state.pc, state.pc_is_exact);
		assert_non_null(rule);
		assert_int_equal(unwind_by_rule(rule, &state), UNWIND_STEPPED);
		assert_true(state.regs[state.abi->sp] >= lowest_sp);
	}
	assert_int_equal(frames[result.count - 1], state.pc);
	rule = find_rule(process, state.pc, state.pc_is_exact);
	if (result.is_cut)
		assert_true(result.count == RS_MAX_USER_FRAMES ||
			    (rule && lacks_return_address(rule, &state)));
	else if (rule)
		assert_int_equal(rule->kind, RULE_OUTERMOST);
	else
		assert_false(state.pc_is_exact);
}

/* One cache serves every process and ABI, though all have their code at the same address. */
static void it_agrees_with_the_full_rules(void **state)
{
	static const enum rs_abi abis[] = { RS_ABI_X86_64, RS_ABI_I386, RS_ABI_ARM64, RS_ABI_ARM };
	unsigned int whole = 0, cut = 0, given_up = 0;
	struct quick_unwinder unwinder = { 0 };
	rs_u64 frames[RS_MAX_USER_FRAMES];
	struct process process = { 0 };
	uint64_t seed = 1;

	for (int round = 0; round < 500; round++) {
		const enum rs_abi abi = abis[random_below(&seed, ARRAY_SIZE(abis))];
		const uint64_t version = random_next(&seed);

		process.abi = rs_convention(abi);
		for (size_t i = 0; i < FUNCTIONS; i++)
			process.rules[i] = random_rule(&seed, process.abi);
		for (int stack = 0; stack < 20; stack++) {
			struct quick_result result;

			take_random_stack(&process, &seed, abi);
			result = quick_unwind(&unwinder, &process.raw, version, find_rule, &process,
					      frames);
			if (result.count)
				check(&process, frames, result);
			whole += result.count > 3 && !result.is_cut;
			cut += result.is_cut;
			given_up += !result.count;
		}
	}
	assert_true(whole > 500 && cut > 500 && given_up > 500);
	quick_unwinder_clear(&unwinder);
}

static void a_rule_is_sought_once_until_the_cache_is_cleared(void **state)
{
	struct process process = { .abi = rs_convention(RS_ABI_X86_64) };
	struct quick_unwinder unwinder = { 0 };
	rs_u64 frames[RS_MAX_USER_FRAMES];
	const uint64_t caller = CODE + 1;
	struct quick_result result;
	uint64_t seed = 1;

	/* A function has called itself more often than there is room for. */
	process.rules[0] = (struct unwind_rule){ .kind = RULE_SAVED_REGISTERS,
						 .cfa_reg = process.abi->sp,
						 .return_reg = 16,
						 .cfa_offset = 8,
						 .span = 8 };
	save(&process.rules[0], 16, 0);
	take_random_stack(&process, &seed, RS_ABI_X86_64);
	process.words[0] = CODE;
	process.raw.fields.copied = sizeof(process.stack);
	for (size_t i = 0; i < STACK_WORDS; i++)
		memcpy(process.stack + i * sizeof(caller), &caller, sizeof(caller));

	for (int i = 0; i < 2; i++) {
		result = quick_unwind(&unwinder, &process.raw, 1, find_rule, &process, frames);
		assert_true(result.count == RS_MAX_USER_FRAMES && result.is_cut);
		assert_int_equal(process.searches, 2);
	}

	process.rules[0].kind = RULE_OUTERMOST;
	quick_unwinder_clear(&unwinder);
	result = quick_unwind(&unwinder, &process.raw, 1, find_rule, &process, frames);
	assert_true(result.count == 1 && !result.is_cut);
	quick_unwinder_clear(&unwinder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_agrees_with_the_full_rules),
		cmocka_unit_test(a_rule_is_sought_once_until_the_cache_is_cleared),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
