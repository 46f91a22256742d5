// SPDX-License-Identifier: GPL-2.0-only
/* The device, and the commands that fit in a few lines. */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "gadget.h"

#define SUSPENDED_SECONDS 1000

static int twin_calls;

/* memory.c has a function of this name too. */
static noinline void gadget_twin(void)
{
	WRITE_ONCE(twin_calls, twin_calls + 1);
}

static void call_twins(unsigned long count)
{
	gadget_twin();
	gadget_call_other_twin(count);
}

/* Does what an RTC does as it resumes. The function is not exported, so its address is given. */
static void add_sleep_time(unsigned long address)
{
	void (*inject)(const struct timespec64 *) = (void *)address;

	inject(&(struct timespec64){ .tv_sec = SUSPENDED_SECONDS });
}

static noinline void gadget_nap(unsigned long ms)
{
	msleep(ms);
	WRITE_ONCE(twin_calls, 0); /* keeps the call from becoming a jump */
}

static noinline void gadget_oops(unsigned long address)
{
	WRITE_ONCE(*(int *)address, 0);
	WRITE_ONCE(twin_calls, 0);
}

static const struct {
	const char *name;
	void (*run)(unsigned long number);
} commands[] = {
	{ "leak", gadget_leak },
	{ "time-kmalloc", gadget_time_kmalloc },
	{ "frames", gadget_send_frames },
	{ "irq-frames", gadget_send_from_interrupt },
	{ "transfer", gadget_transfer },
	{ "log", gadget_log },
	{ "heat", gadget_heat },
	{ "twins", call_twins },
	{ "sleep-time", add_sleep_time },
	{ "nap", gadget_nap },
	{ "oops", gadget_oops },
	{ "wake-early", gadget_wake_early },
	{ "preempt-softirq", gadget_preempt_softirq },
	{ "hold-spinlock", gadget_hold_spinlock },
	{ "mask-interrupts", gadget_mask_interrupts },
	{ "hold-raw-lock", gadget_hold_raw_lock },
	{ "disable-preemption", gadget_disable_preemption },
	{ "tasklet", gadget_run_tasklet },
	{ "storm", gadget_start_storm },
	{ "slow-handler", gadget_start_slow_handler },
	{ "start-transfer", gadget_start_transfer },
	{ "receive", gadget_start_receiving },
	{ "queue-work", gadget_queue_work },
	{ "delay-work", gadget_delay_work },
	{ "await", gadget_await },
	{ "reclaim", gadget_reclaim },
	{ "deepen-idle", gadget_deepen_idle },
};

static ssize_t gadget_write(struct file *file, const char __user *from, size_t size, loff_t *at)
{
	char line[64] = "", *rest = line;
	unsigned long number;
	const char *name;

	if (size >= sizeof(line) || copy_from_user(line, from, size))
		return -EINVAL;
	name = strsep(&rest, " ");
	if (!rest || kstrtoul(rest, 0, &number))
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(commands[i].name, name)) {
			commands[i].run(number);
			return size;
		}
	}
	return -EINVAL;
}

static const struct file_operations operations = { .owner = THIS_MODULE, .write = gadget_write };
static struct miscdevice device = { MISC_DYNAMIC_MINOR, "gadget", &operations };

static int __init gadget_init(void)
{
	return misc_register(&device);
}

static void __exit gadget_exit(void)
{
	misc_deregister(&device);
	gadget_end_stalls();
	gadget_free_leaks();
	gadget_remove_thermal();
}

module_init(gadget_init);
module_exit(gadget_exit);

MODULE_DESCRIPTION("Planted faults for ringside's tests");
MODULE_LICENSE("GPL");
