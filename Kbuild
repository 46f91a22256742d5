# SPDX-License-Identifier: GPL-2.0-only
# Builds ringside.ko. A new file in module/ needs its object listed here.

obj-m := ringside.o

ringside-y := $(addprefix module/, \
	main.o ring.o clock.o buffers.o probes.o capture.o clients.o device.o netlink.o \
	tasks.o filter.o memory.o paths.o parameters.o stacks.o sampler.o user_memory.o wakeup.o \
	events/identity.o events/sched.o events/irq.o events/kmem.o events/alloc.o \
	events/syscall.o events/fault.o events/workqueue.o events/signal.o events/power.o \
	events/lock.o events/marker.o events/function.o events/net.o events/timer.o \
	events/masked.o events/priority.o events/log.o events/sleep.o \
	blackbox/blackbox.o blackbox/region.o blackbox/box.o blackbox/store.o blackbox/names.o \
	blackbox/crash.o blackbox/print.o)
ringside-$(CONFIG_PERF_EVENTS) += module/counters.o module/events/pmu.o
ringside-$(and $(CONFIG_PERF_EVENTS),$(CONFIG_EVENT_TRACING)) += module/events/tracepoint.o \
	module/events/predicates.o
ringside-$(CONFIG_TRACING) += module/events/trace_marker.o
ringside-$(CONFIG_UNWINDER_ORC) += module/compat/orc.o
ringside-$(CONFIG_KRETPROBES) += module/events/kprobe.o
ringside-$(CONFIG_UPROBES) += module/events/uprobe.o module/events/site.o module/stuck.o
ringside-$(CONFIG_BLOCK) += module/events/block.o

# Older kernels default to C89.
ccflags-y += -std=gnu11

# The function tracer's hooks would cost each probe a call, or a few no-ops.
ccflags-remove-y += $(CC_FLAGS_FTRACE)

include $(src)/module/compat/Makefile
