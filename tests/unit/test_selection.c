// SPDX-License-Identifier: MIT
/* Event sets, the lists of --events, and the suggestions for a mistyped name. */
#include "unit.h"

#include "capture/selection.h"
#include "base/suggest.h"

#define NONE rs_events_none()
/* No selection gives this, since chosen() leaves out the group "always". */
#define FAILS rs_events_all()
#define assert_events_equal(a, b) assert_true(rs_events_equal(a, b))

/* Returns what `-e @list` records on a kernel that lacks these events. NULL means no -e. */
static struct rs_event_set chosen(const char *list, struct rs_event_set absent,
				  struct rs_event_set mismatched)
{
	const struct module_status status = { .absent = absent, .mismatched = mismatched };
	struct selection selection = { 0 };
	struct rs_event_set events;

	if ((list && selection_parse(&selection, list)) ||
	    selection_resolve(&selection, &status, &events))
		return FAILS;
	return rs_events_andnot(events, events_in_group(GROUP_ALWAYS));
}

static void a_set_keeps_all_256_types_apart(void **state)
{
	for (unsigned int type = 0; type < RS_MAX_TYPES; type++) {
		struct rs_event_set set = NONE;

		rs_events_add(&set, type);
		for (unsigned int other = 0; other < RS_MAX_TYPES; other++)
			assert_int_equal(rs_events_has(&set, other), other == type);
		assert_false(rs_events_equal(set, NONE));
		assert_int_equal(rs_events_subset(set, rs_events_all()), type < RS_TYPES);
		assert_events_equal(rs_events_or(NONE, set), set);
		assert_true(rs_events_intersect(set, set));
		rs_events_remove(&set, type);
		assert_true(rs_events_empty(set));
	}
}

static void lists_are_read_as_typed(void **state)
{
	const struct rs_event_set sched = events_in_group("sched"), irq = events_in_group("irq");

	assert_events_equal(chosen(NULL, NONE, NONE), default_events());
	assert_events_equal(chosen(" SCHED ,, irq,", NONE, NONE), rs_events_or(sched, irq));
	assert_events_equal(chosen("sched irq", NONE, NONE), rs_events_or(sched, irq));
	assert_events_equal(chosen("- irq", NONE, NONE), rs_events_andnot(default_events(), irq));
	assert_events_equal(chosen("+alloc", NONE, NONE),
			    rs_events_or(default_events(), events_in_group("alloc")));
	assert_events_equal(chosen("sched,-sched_waking", NONE, NONE),
			    rs_events_andnot(sched, rs_events_of(RS_WAKING)));
	assert_events_equal(chosen("sched,+", NONE, NONE), FAILS);
	assert_events_equal(chosen("-task_rename", NONE, NONE), FAILS);
	assert_events_equal(chosen("cpu_state", NONE, NONE), FAILS);
}

static void halves_of_a_pair_go_together(void **state)
{
	const struct rs_event_set pair = rs_events_of(RS_IRQ_ENTRY, RS_IRQ_EXIT);
	const struct rs_event_set rest = rs_events_andnot(events_in_group("irq"), pair);

	assert_events_equal(chosen("irq_handler_exit", NONE, NONE), pair);
	assert_events_equal(chosen("irq,-irq_handler_exit", NONE, NONE), rest);
	assert_events_equal(chosen("irq", NONE, rs_events_of(RS_IRQ_EXIT)), rest);
}

static void needs_are_followed_to_their_end(void **state)
{
	const struct rs_event_set cycle = rs_events_of(RS_BLOCK_ISSUE, RS_BLOCK_REQUEUE,
						       RS_BLOCK_COMPLETE);

	assert_events_equal(rs_events_with_needs(rs_events_of(RS_BLOCK_START)),
			    rs_events_or(cycle, rs_events_of(RS_BLOCK_START, RS_BLOCK_MERGE)));
	assert_events_equal(rs_events_with_dependents(rs_events_of(RS_BLOCK_COMPLETE)),
			    rs_events_andnot(events_in_group("block"),
					     rs_events_of(RS_BIO_QUEUE, RS_BIO_COMPLETE)));
}

static void only_what_was_asked_for_must_be_available(void **state)
{
	const struct rs_event_set block = events_in_group("block");
	const struct rs_event_set start = rs_events_of(RS_BLOCK_START);

	assert_events_equal(chosen(NULL, block, NONE), rs_events_andnot(default_events(), block));
	assert_events_equal(chosen("block", block, NONE), FAILS);
	assert_events_equal(chosen("block", start, NONE), rs_events_andnot(block, start));
	assert_events_equal(chosen("block_io_start", start, NONE), FAILS);
	assert_events_equal(chosen("sched_waking", NONE, rs_events_of(RS_SWITCH)), FAILS);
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
		cmocka_unit_test(a_set_keeps_all_256_types_apart),
		cmocka_unit_test(needs_are_followed_to_their_end),
		cmocka_unit_test(lists_are_read_as_typed),
		cmocka_unit_test(halves_of_a_pair_go_together),
		cmocka_unit_test(only_what_was_asked_for_must_be_available),
		cmocka_unit_test(the_nearest_name_is_suggested),
		cmocka_unit_test(capitals_in_a_name_are_no_slip),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
