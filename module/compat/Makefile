# SPDX-License-Identifier: GPL-2.0-only
# Part of Kbuild. Asks the compiler what this kernel has, and writes detected.h.
#
# features/NAME.c gives RS_HAVE_NAME if it compiles; the reason why it did not
# stays in features/NAME.log. Each is a rule of its own, so they run in
# parallel, and again only when the kernel, the compiler or a flag changes.

# These rules would not even run on an older kernel's kbuild. `make clean` has no configuration.
ifdef CONFIG_MODULES
ifeq ($(shell expr $(VERSION) \* 1000 + $(PATCHLEVEL) \< 5010),1)
$(error ringside: this kernel is Linux $(VERSION).$(PATCHLEVEL), and the module needs 5.10 or later)
endif
endif

ifdef CONFIG_CPU_CACHE_VIVT
$(error ringside: this kernel is for VIVT caches, where the collector would read stale data from the rings. It needs ARMv6 or later)
endif

rs-compat := module/compat
rs-features := $(basename $(notdir $(wildcard $(src)/$(rs-compat)/features/*.c)))
rs-results := $(rs-features:%=$(rs-compat)/features/%.result) \
	$(rs-compat)/tracepoints.result $(rs-compat)/exports.result

# Compiles as kbuild would. c_flags names a dependency file, so a change to the kernel's
# headers runs the test again.
rs-try = $(CC) $(c_flags) -Wno-error -Werror=implicit-function-declaration

quiet_cmd_rs_feature = TEST    $@
      cmd_rs_feature = mkdir -p $(@D); \
	if $(rs-try) -fsyntax-only $< 2>$(@:.result=.log); then \
		echo "\#define RS_HAVE_$$(echo $* | tr a-z A-Z) 1"; \
	elif [ $* = sanity ]; then \
		cat $(@:.result=.log) >&2; \
		echo "ringside: $(CC) cannot compile against this kernel's headers." >&2; \
		echo "Check ARCH and CROSS_COMPILE, and run 'make modules_prepare' in its tree." >&2; \
		exit 1; \
	fi >$@

# Defines RS_TRACEPOINT_NAME for each tracepoint that tracepoints.h declares; see compat.h.
quiet_cmd_rs_tracepoints = TEST    $@
      cmd_rs_tracepoints = $(rs-try) -E -x c $< -o $(@:.result=.log); \
	grep -o 'check_trace_callback_type_[A-Za-z0-9_]*' $(@:.result=.log) | sort -u | \
	sed 's/.*_callback_type_\(.*\)/\#define RS_TRACEPOINT_\1 0, &/' >$@; \
	rm $(@:.result=.log)

# Defines RS_EXPORTS_NAME for each of these that is exported. Stable releases differ in that.
rs-exports := mmput_async
quiet_cmd_rs_exports = TEST    $@
      cmd_rs_exports = for name in $(rs-exports); do \
		! grep -qsw $$name $(objtree)/Module.symvers || echo "\#define RS_EXPORTS_$$name 1"; \
	done >$@

quiet_cmd_rs_detected = GEN     $@
      cmd_rs_detected = cat $(real-prereqs) >$@

# The check is a rule, not an $(error), since `make clean` reads this without the configuration.
rs-lacking := $(if $(CONFIG_TRACEPOINTS),,tracepoints) $(if $(CONFIG_NET),,netlink)
rs-remedy-tracepoints := CONFIG_FTRACE=y and CONFIG_ENABLE_DEFAULT_TRACERS=y, which select CONFIG_TRACEPOINTS
rs-remedy-netlink := CONFIG_NET=y

PHONY += rs-check-config
rs-check-config:
	@$(foreach what,$(rs-lacking), \
		echo "ringside: this kernel has no $(what). Rebuild it with $(rs-remedy-$(what))." >&2;) \
	test -z "$(strip $(rs-lacking))"

# These two come first, or a later test would fail with a worse message.
rs-sanity := $(obj)/$(rs-compat)/features/sanity.result
$(rs-sanity): | rs-check-config
$(filter-out $(rs-sanity),$(addprefix $(obj)/,$(rs-results))): | $(rs-sanity)

$(obj)/$(rs-compat)/features/%.result: $(src)/$(rs-compat)/features/%.c FORCE
	$(call if_changed_dep,rs_feature)

$(obj)/$(rs-compat)/tracepoints.result: $(src)/$(rs-compat)/tracepoints.h FORCE
	$(call if_changed_dep,rs_tracepoints)

$(obj)/$(rs-compat)/exports.result: $(wildcard $(objtree)/Module.symvers) FORCE
	$(call if_changed,rs_exports)

$(obj)/$(rs-compat)/detected.h: $(addprefix $(obj)/,$(rs-results)) FORCE
	$(call if_changed,rs_detected)

$(addprefix $(obj)/,$(ringside-y)): $(obj)/$(rs-compat)/detected.h

# modpost would name some of the missing symbols, but neither the cause nor the remedy.
quiet_cmd_rs_trimmed = CHECK   $@
      cmd_rs_trimmed = $(NM) $< | awk -f $(src)/$(rs-compat)/unexported.awk \
		$(objtree)/Module.symvers - | sort >$@.new; \
	if [ -s $@.new ]; then \
		mv $@.new $(obj)/ringside.symbols; \
		echo "ringside: CONFIG_TRIM_UNUSED_KSYMS has removed symbols that the module needs." \
			"Add $(abspath $(obj)/ringside.symbols) to the kernel's" \
			"CONFIG_UNUSED_KSYMS_WHITELIST, and rebuild the kernel." >&2; \
		exit 1; \
	fi; mv $@.new $@

$(obj)/$(rs-compat)/trimmed.result: $(obj)/ringside.o $(wildcard $(objtree)/Module.symvers) FORCE
	$(call if_changed,rs_trimmed)

always-$(CONFIG_TRIM_UNUSED_KSYMS) += $(rs-compat)/trimmed.result
clean-files += ringside.symbols

ccflags-y += -I$(obj)/$(rs-compat)
targets += $(rs-results) $(rs-compat)/detected.h
clean-files += $(rs-features:%=$(rs-compat)/features/%.log)
