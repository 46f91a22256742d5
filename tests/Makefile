# SPDX-License-Identifier: MIT
# Part of the top Makefile: the programs that the tests and the benchmark need.

workload_sources := $(wildcard tests/workloads/*.c)
examples := $(wildcard examples/*.c examples/*/*.c)
unit_tests := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
unit_helpers := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
fuzzers := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/*.c))

.PHONY: workloads replay invent unit-tests fuzzers tidy

workloads: $(workload_sources:tests/workloads/%.c=$(BUILD)/workloads/%) $(BUILD)/workloads/load \
	$(addprefix $(BUILD)/workloads/,$(basename $(notdir $(examples))))

$(BUILD)/workloads/%: tests/workloads/%.c tests/workloads/workload.h $(wildcard module/uapi/*.h) \
		include/ringside/trace.h $(BUILD)/flags
	@mkdir -p $(@D)
	$(compile) -Iinclude $(LDFLAGS) -pthread -o $@ $< -lutil

$(BUILD)/workloads/stacks: private override CFLAGS += -fno-omit-frame-pointer \
	-fno-optimize-sibling-calls -funwind-tables

vpath %.c $(sort $(dir $(examples)))

$(BUILD)/workloads/%: %.c include/ringside/trace.h $(BUILD)/flags
	@mkdir -p $(@D)
	$(compile) -fno-optimize-sibling-calls -Iinclude $(LDFLAGS) -pthread -o $@ $<

# Static, so that the dynamic loader is no part of what is measured.
$(BUILD)/workloads/load: tests/bench/load.c tests/workloads/workload.h $(BUILD)/flags
	@mkdir -p $(@D)
	$(compile) -fno-omit-frame-pointer $(LDFLAGS) -static -s -pthread -o $@ $< -lutil

replay invent: %: $(BUILD)/%

$(BUILD)/replay $(BUILD)/invent: $(BUILD)/%: $(BUILD)/tests/bench/%.o \
		$(filter-out %/main.o,$(objects))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(library_links)

unit-tests: $(unit_tests)

$(unit_tests): $(BUILD)/unit/%: $(BUILD)/tests/unit/%.o $(unit_helpers) \
		$(filter-out %/main.o,$(objects))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(library_links) -lcmocka

fuzzers: $(fuzzers) $(BUILD)/fuzz/ring_blocks

$(BUILD)/fuzz/ring_blocks: $(BUILD)/tests/fuzz/seeds/ring_blocks.o $(filter-out %/main.o,$(objects))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(library_links)

$(fuzzers): $(BUILD)/fuzz/%: $(BUILD)/tests/fuzz/%.o $(filter-out %/main.o,$(objects))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -Wl,--wrap=opaque_key_random \
		-o $@ $^ $(library_links)

tidy: $(patsubst %,$(BUILD)/tidy/%.ok,$(sources) $(examples) tests/fuzz/seeds/ring_blocks.c \
	$(filter-out tests/special/% tests/driver/%,$(wildcard tests/*/*.c tests/bench/bpf/*.c)))

$(BUILD)/tidy/tests/bench/bpf/probes.c.ok: warnings = -Wall -target bpf \
	-isystem /usr/include/$(shell $(CC) -print-multiarch)

$(BUILD)/tidy/%.ok: % .clang-tidy $(generated_headers) \
		$(wildcard collector/*/*.h collector/*/*/*.h module/uapi/*.h include/*/*.h tests/*/*.h)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(language) -Iinclude $(warnings) $(ANALYZER_FLAGS) >$@ 2>&1 || \
		{ cat $@; exit 1; }

-include $(wildcard $(BUILD)/tests/*/*.d $(BUILD)/tests/*/*/*.d)
