# SPDX-License-Identifier: MIT
#
#   make module KDIR=...    ringside.ko
#   make collector          build/ringside
#   make                    both

KDIR ?= $(or $(KERNEL_SRC),/lib/modules/$(shell uname -r)/build)
BUILD ?= build
PKG_CONFIG ?= pkg-config
PROTOC_C ?= protoc-c
CFLAGS ?= -O2 -g
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif

libraries := libnl-genl-3.0 libprotobuf-c zlib
library_flags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(libraries)))
library_links = $(shell $(PKG_CONFIG) --libs $(libraries))

warnings := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wmissing-prototypes \
	-Wstrict-prototypes -Wundef -Wvla $(if $(WERROR),-Werror)
# Records are read in place, through whichever type their header names.
language = -std=gnu11 -fno-strict-aliasing -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-Icollector -Imodule -isystem $(BUILD)/proto $(library_flags)
compile = $(CC) $(language) $(warnings) $(CPPFLAGS) $(CFLAGS)

sources := $(sort $(wildcard collector/*.c collector/*/*.c))
objects := $(sources:%.c=$(BUILD)/%.o) $(BUILD)/proto/trace.pb-c.o

.PHONY: all module collector clean FORCE
.DELETE_ON_ERROR:

all: module collector

module:
	@test -f "$(KDIR)/Makefile" || { \
		echo "There is no kernel build tree at $(KDIR)."; \
		echo "Install the kernel's headers, or name the tree: make KDIR=..."; exit 1; } >&2
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

collector: $(BUILD)/ringside

$(BUILD)/ringside: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(library_links) $(LDLIBS)

# Changes with the compiler or a flag, so that no object is left from another target.
$(BUILD)/flags: FORCE
	@$(PKG_CONFIG) --exists $(libraries) && command -v $(PROTOC_C) >/dev/null || { \
		echo "The collector needs $(PROTOC_C), and $(PKG_CONFIG) to find $(libraries)."; \
		echo "On Debian: apt-get install pkg-config libnl-genl-3-dev libprotobuf-c-dev" \
			"protobuf-c-compiler zlib1g-dev"; exit 1; } >&2
	@mkdir -p $(@D)
	@echo '$(subst ','\'',$(compile) $(LDFLAGS))' >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(BUILD)/proto/%.pb-c.c $(BUILD)/proto/%.pb-c.h: proto/%.proto | $(BUILD)/flags
	@mkdir -p $(@D)
	$(PROTOC_C) --proto_path=proto --c_out=$(@D) $<

$(BUILD)/proto/trace.pb-c.o: $(BUILD)/proto/trace.pb-c.c $(BUILD)/flags
	$(compile) -c -o $@ $<

$(BUILD)/%.o: %.c $(BUILD)/flags $(BUILD)/proto/trace.pb-c.h
	@mkdir -p $(@D)
	$(compile) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)
	test ! -f "$(KDIR)/Makefile" || $(MAKE) -C "$(KDIR)" M="$(CURDIR)" clean

.SECONDARY: $(BUILD)/proto/trace.pb-c.h
-include $(objects:.o=.d)
-include tests/Makefile
