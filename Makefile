# SPDX-License-Identifier: MIT
#
#   make module KDIR=...    ringside.ko
#   make collector          build/ringside
#   make                    both
#   make install            the collector and its manual; also uninstall (PREFIX, DESTDIR)
#   make modules_install    ringside.ko
#   make install-dkms       the module's source, for dkms; also uninstall-dkms
#   make dist               build/ringside-VERSION.tar.gz, from the last commit
#
#   STATIC=yes              a collector that needs no library on the board
#   WITH_ZLIB=no            a collector without --compress
#   WITH_LIBDW=no           ... without --unwind dwarf and symbolize
#   WITH_BABELTRACE=no      ... without import of LTTng's traces
#   WITH_JANSSON=no         ... without import of JSON Lines
#   WITH_TRACEEVENT=no      ... without the kernel's own trace events, such as i2c:*
#   WITH_TRACECMD=no        ... without import of trace.dat. These five are off if not found

KDIR ?= $(or $(KERNEL_SRC),/lib/modules/$(shell uname -r)/build)
BUILD ?= build
PKG_CONFIG ?= pkg-config
PROTOC_C ?= protoc-c
CFLAGS ?= -O2 -g
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UDEVDIR ?= $(PREFIX)/lib/udev
UNITDIR ?= $(PREFIX)/lib/systemd/system

STATIC ?= no
WITH_ZLIB ?= yes
if_found = $(if $(static),no,$(shell $(PKG_CONFIG) --exists $1 2>/dev/null && echo yes || echo no))
WITH_LIBDW ?= $(call if_found,libdw)
WITH_BABELTRACE ?= $(call if_found,babeltrace2)
WITH_JANSSON ?= $(call if_found,jansson)
WITH_TRACEEVENT ?= $(call if_found,libtraceevent)
WITH_TRACECMD ?= $(if $(call is_on,WITH_TRACEEVENT),$(call if_found,'libtracecmd >= 1.3'),no)

# NAME:PACKAGE. WITH_NAME switches each, here and in collector/base/optional.c.
optional := ZLIB:zlib LIBDW:libdw BABELTRACE:babeltrace2 JANSSON:jansson \
	TRACEEVENT:libtraceevent TRACECMD:libtracecmd

version = $(shell sed -n 's/.*RS_VERSION "\(.*\)"/\1/p' module/uapi/version.h)

is_on = $(if $(filter-out yes 1 no 0,$($1)),$(error $1=$($1) is neither yes nor no),$(filter yes 1,$($1)))
switch_of = WITH_$(firstword $(subst :, ,$1))
package_of = $(if $(call is_on,$(switch_of)),$(lastword $(subst :, ,$1)))
define_of = -D$(switch_of)=$(if $(package_of),1,0)
static := $(call is_on,STATIC)

libraries := $(strip libnl-genl-3.0 libprotobuf-c $(foreach each,$(optional),$(call package_of,$(each))))
switches := $(foreach each,$(optional),$(call define_of,$(each)))
library_flags := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(libraries) 2>/dev/null))
# collector/symbols/libdw.c loads libdw when it is needed.
linked := $(if $(static),$(libraries),$(filter-out libdw,$(libraries)))
library_links = $(shell $(PKG_CONFIG) $(if $(static),--static) --libs $(linked)) \
	$(if $(static),,-ldl) -pthread
linkage := $(if $(static),-static) -Xlinker --gc-sections

warnings := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wmissing-prototypes \
	-Wstrict-prototypes -Wundef -Wvla $(if $(WERROR),-Werror)
# Records are read in place, through whichever type their header names.
language = -std=gnu11 -fno-strict-aliasing -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 \
	$(switches) -DWITH_DLOPEN=$(if $(static),0,1) \
	-Icollector -iquote module -isystem $(BUILD)/proto $(library_flags)
# A board's flash is small. Without libdw, we could not read our own unwind tables anyway.
no_unwind_tables := -fno-asynchronous-unwind-tables -fno-unwind-tables
trimming := -ffunction-sections -fdata-sections $(if $(call is_on,WITH_LIBDW),,$(no_unwind_tables))
compile = $(CC) $(language) $(warnings) $(trimming) $(CPPFLAGS) $(CFLAGS)
# No event passes through these on its way to or from a trace, so they are built for size.
small_folders := blackbox cli code formats system edit import import/% reports metrics top
small_files := main.c \
	$(addprefix base/,contents.c errand.c errand_helper.c helper.c known_formats.c optional.c \
		pages.c suggest.c table.c) \
	$(addprefix capture/,control.c device.c kernel_hazards.c kernel_probe.c netlink.c probe.c \
		leak_probes.c processes.c probe_errors.c probe_patterns.c selection.c static_probe.c user_probe.c \
		event_catalog.c tracepoint_choice.c kernel_log.c polled_file.c poller.c polls.c) \
	$(addprefix explain/,chain.c chain_cpu.c explanation.c search_triggers.c wording.c) \
	$(addprefix record/,capture_config.c record.c snapshot_command.c summary.c supervisor.c \
		syncer.c triggers.c)
is_small = $(filter $(small_folders:%=collector/%),$(<D))$(filter $(small_files:%=collector/%),$<)
# These only read files, so they are seldom in a recorded stack.
offline_folders := analysis blackbox edit import import/% metrics reports
is_offline = $(filter $(offline_folders:%=collector/%),$(<D))
for_size = $(if $(filter -O2,$(CFLAGS)),$(if $(is_small),-Os) $(if $(is_offline),$(no_unwind_tables)))

sources := $(sort $(wildcard collector/*.c collector/*/*.c collector/*/*/*.c))
generated_headers := $(BUILD)/proto/trace.pb-c.h $(BUILD)/proto/trace.numbers.h
# The kernel maps code 64 KiB at a time, so what a plain recording never runs is linked last.
unrecorded := $(foreach each,analysis blackbox code edit explain formats import metrics reader \
	reports top,$(filter collector/$(each)/%,$(sources)))
objects := $(BUILD)/proto/trace.pb-c.o \
	$(patsubst %.c,$(BUILD)/%.o,$(filter-out $(unrecorded),$(sources)) $(unrecorded))

.PHONY: all module modules_install kernel-tree collector install uninstall install-dkms \
	uninstall-dkms dist clean FORCE
.DELETE_ON_ERROR:

all: module collector

kernel-tree:
	@test -f "$(KDIR)/Makefile" || { \
		echo "There is no kernel build tree at $(KDIR)."; \
		echo "Install the kernel's headers, or name the tree: make KDIR=..."; exit 1; } >&2

module: kernel-tree
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

# kbuild skips this if it finds no System.map, and distributions' headers have none.
DEPMOD ?= depmod
index_modules = PATH="$$PATH:/sbin"; $(DEPMOD) "$$(modinfo -F vermagic ringside.ko | cut -d' ' -f1)"

# kbuild would install nothing, and succeed, if nothing had been built.
modules_install: kernel-tree $(if $(filter all module,$(MAKECMDGOALS)),module)
	@test -f ringside.ko || { echo "There is no ringside.ko. First run: make module"; exit 1; } >&2
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules_install \
		$(if $(INSTALL_MOD_PATH),,$(if $(DESTDIR),INSTALL_MOD_PATH="$$(realpath -m "$(DESTDIR)")"))
	$(if $(DESTDIR)$(INSTALL_MOD_PATH)$(MODLIB),,$(index_modules))

collector: $(BUILD)/ringside

# Relocations are all read at the start, and packed they take 2 KiB instead of 85. A C library that
# can load those has DT_RELR in its elf.h.
pack := -Wl,-z,pack-relative-relocs
packing = $(shell echo 'int main(void) { return DT_RELR; }' | $(CC) $(CFLAGS) $(LDFLAGS) $(pack) \
	-Wl,--fatal-warnings -include elf.h -x c - -o /dev/null 2>/dev/null && echo '$(pack)')

$(BUILD)/ringside: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) $(linkage) $(packing) -o $@ $^ $(library_links) $(LDLIBS)

# Changes with the compiler or a flag, so that no object is left from another target.
$(BUILD)/flags: FORCE
	@$(PKG_CONFIG) --exists $(libraries) && command -v $(PROTOC_C) >/dev/null || { \
		echo "The collector needs $(PROTOC_C), and $(PKG_CONFIG) to find $(libraries)."; \
		echo "On Debian: apt-get install pkg-config libnl-genl-3-dev libprotobuf-c-dev" \
			"protobuf-c-compiler zlib1g-dev"; \
		echo "Optional libraries can be left out:" \
			$(foreach each,$(optional),$(call switch_of,$(each))=no); exit 1; } >&2
	@mkdir -p $(@D)
	@echo '$(subst ','\'',$(compile) $(LDFLAGS) $(linkage))' >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(BUILD)/proto/%.pb-c.c $(BUILD)/proto/%.pb-c.h: proto/%.proto | $(BUILD)/flags
	@mkdir -p $(@D)
	$(PROTOC_C) --proto_path=proto --c_out=$(@D) $<

$(BUILD)/proto/%.numbers.h: proto/%.proto proto/numbers.awk
	@mkdir -p $(@D)
	LC_ALL=C awk -f proto/numbers.awk $< >$@

$(BUILD)/proto/trace.pb-c.o: $(BUILD)/proto/trace.pb-c.c $(BUILD)/flags
	$(compile) -c -o $@ $<

$(BUILD)/%.o: %.c $(BUILD)/flags $(generated_headers)
	@mkdir -p $(@D)
	$(compile) $(for_size) -MMD -MP -c -o $@ $<

headers := $(wildcard include/ringside/*.h)
program = $(DESTDIR)$(BINDIR)/ringside
manual = $(DESTDIR)$(DATADIR)/man/man1/ringside.1
completion = $(DESTDIR)$(DATADIR)/bash-completion/completions/ringside
udev_rule = $(DESTDIR)$(UDEVDIR)/rules.d/60-ringside.rules
units := ringside-boot.service ringside-flight.service ringside-recover.service \
	ringside-storage.service
header_folder = $(DESTDIR)$(INCLUDEDIR)/ringside

install: $(BUILD)/ringside
	install -D -m 755 $< "$(program)"
	install -D -m 644 docs/ringside.1 "$(manual)"
	install -D -m 644 scripts/package/ringside.bash "$(completion)"
	install -D -m 644 scripts/package/60-ringside.rules "$(udev_rule)"
	install -D -m 644 -t "$(header_folder)" $(headers)
	install -D -m 644 -t "$(DESTDIR)$(UNITDIR)" $(units:%=scripts/package/systemd/%)
	sed -i 's|@BINDIR@|$(BINDIR)|' $(units:%="$(DESTDIR)$(UNITDIR)/%")

uninstall:
	rm -f "$(program)" "$(manual)" "$(completion)" "$(udev_rule)" \
		$(units:%="$(DESTDIR)$(UNITDIR)/%") \
		$(patsubst %,"$(header_folder)/%",$(notdir $(headers)))
	test ! -d "$(header_folder)" || rmdir --ignore-fail-on-non-empty "$(header_folder)"

# dkms looks in /usr/src, whatever the PREFIX.
dkms_folder = $(DESTDIR)/usr/src/ringside-$(version)

install-dkms: uninstall-dkms
	find dkms.conf Kbuild module -type f ! -name '.*' ! -name '*.o' ! -name '*.log' \
		! -name '*.result' ! -name detected.h \
		-exec install -D -m 644 {} "$(dkms_folder)/{}" \;

uninstall-dkms:
	rm -rf "$(dkms_folder)"

dist:
	@test -e .git || { echo "This is no git checkout. Run make dist in a clone."; exit 1; } >&2
	@git diff --quiet HEAD || echo "The tarball leaves out what is not yet committed." >&2
	@mkdir -p $(BUILD)
	git archive --prefix=ringside-$(version)/ -o $(BUILD)/ringside-$(version).tar.gz HEAD

clean:
	rm -rf $(BUILD)
	test ! -f "$(KDIR)/Makefile" || $(MAKE) -C "$(KDIR)" M="$(CURDIR)" clean

.SECONDARY: $(generated_headers)
-include $(objects:.o=.d)
-include tests/Makefile
