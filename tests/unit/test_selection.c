// SPDX-License-Identifier: MIT
#include "unit.h"

#include "capture/selection.h"
#include "base/suggest.h"

#define FAILS UINT64_MAX

static uint64_t chosen(const char *list, uint64_t absent, uint64_t mismatched)
{
	const struct module_status status = { .absent = absent, .mismatched = mismatched };
	struct selection selection = { 0 };
	uint64_t events;

	if ((list && selection_parse(&selection, list)) ||
	    selection_resolve(&selection, &status, &events))
		return FAILS;
	return events & ~events_in_group(GROUP_ALWAYS);
}

static void lists_are_read_as_typed(void **state)
{
	const uint64_t sched = events_in_group("sched"), irq = events_in_group("irq");

	assert_int_equal(chosen(NULL, 0, 0), default_events());
	assert_int_equal(chosen(" SCHED ,, irq,", 0, 0), sched | irq);
	assert_int_equal(chosen("sched irq", 0, 0), sched | irq);
	assert_int_equal(chosen("- irq", 0, 0), default_events() & ~irq);
	assert_int_equal(chosen("+alloc", 0, 0), default_events() | events_in_group("alloc"));
	assert_int_equal(chosen("sched,-sched_waking", 0, 0), sched & ~RS_BIT(RS_WAKING));
	assert_int_equal(chosen("sched,+", 0, 0), FAILS);
	assert_int_equal(chosen("-task_rename", 0, 0), FAILS);
	assert_int_equal(chosen("cpu_state", 0, 0), FAILS);
}

static void halves_of_a_pair_go_together(void **state)
{
	const uint64_t pair = RS_BIT(RS_IRQ_ENTRY) | RS_BIT(RS_IRQ_EXIT);

	assert_int_equal(chosen("irq_handler_exit", 0, 0), pair);
	assert_int_equal(chosen("irq,-irq_handler_exit", 0, 0), events_in_group("irq") & ~pair);
	assert_int_equal(chosen("irq", 0, RS_BIT(RS_IRQ_EXIT)), events_in_group("irq") & ~pair);
}

static void only_what_was_asked_for_must_be_available(void **state)
{
	const uint64_t block = events_in_group("block");

	assert_int_equal(chosen(NULL, block, 0), default_events() & ~block);
	assert_int_equal(chosen("block", block, 0), FAILS);
	assert_int_equal(chosen("block", RS_BIT(RS_BLOCK_START), 0),
			 block & ~RS_BIT(RS_BLOCK_START));
	assert_int_equal(chosen("block_io_start", RS_BIT(RS_BLOCK_START), 0), FAILS);
	assert_int_equal(chosen("sched_waking", 0, RS_BIT(RS_SWITCH)), FAILS);
}

static const char *nearest(const char *typed)
{
	struct suggestion suggestion = suggestion_for(typed);

	for_each_event_type(type) {
		suggestion_consider(&suggestion, event_table[type].group);
		suggestion_consider(&suggestion, event_table[type].name);
	}
	return suggestion.best ? suggestion.best : "";
}

static void the_nearest_name_is_suggested(void **state)
{
	assert_string_equal(nearest("schde"), "sched");
	assert_string_equal(nearest("irqs"), "irq");
	assert_string_equal(nearest("BLOK"), "block");
	assert_string_equal(nearest("switch"), "sched_switch");
	assert_string_equal(nearest("sched_wakeup"), "sched_waking");
	assert_string_equal(nearest("block_rq_complte"), "block_rq_complete");
	assert_string_equal(nearest("zzzzzz"), "");
}

static void capitals_in_a_name_are_no_slip(void **state)
{
	struct suggestion suggestion = suggestion_for("HAL_Init");

	suggestion_consider(&suggestion, "hal_exit");
	suggestion_consider(&suggestion, "HAL_Ini");
	assert_string_equal(suggestion.best, "HAL_Ini");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_are_read_as_typed),
		cmocka_unit_test(halves_of_a_pair_go_together),
		cmocka_unit_test(only_what_was_asked_for_must_be_available),
		cmocka_unit_test(the_nearest_name_is_suggested),
		cmocka_unit_test(capitals_in_a_name_are_no_slip),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
