// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides which bank records, and marks it at a crash or a shutdown.
 *
 * A bank that holds a crash is not written again until user space has saved and released it. So
 * there is no recording while both banks are held, nor after an oops until its bank is released.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/fs.h>
#include <linux/kdebug.h>
#include <linux/module.h>
#include <linux/reboot.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../buffers.h"
#include "../compat/panic.h"
#include "blackbox.h"
#include "crash.h"
#include "region.h"

struct bank {
	void *memory;
	u32 serial;
	bool is_held; /* it was found so, or was being written at an oops */
};

/* Guards the variables below. The notifiers of a crash take no lock, and use only @recording. */
static DEFINE_MUTEX(lock);
static struct rs_region region;
static struct bank banks[RS_BOX_BANKS];
static struct bank *current_bank;
static struct rs_selection chosen;
static char boot_id[40];

static struct rs_capture __rcu *recording;
static atomic_t has_crashed; /* @recording has, and so is frozen */

static size_t bank_size(void)
{
	return region.size / RS_BOX_BANKS;
}

static struct rs_capture *recording_locked(void)
{
	return rcu_dereference_protected(recording, lockdep_is_held(&lock));
}

/* Only the first crash is described: whatever follows an oops is likely to be its consequence. */
static void freeze(const char *message, struct pt_regs *oops_regs, enum rs_box_state state)
{
	/* Once the other CPUs have been stopped, nothing can free it. */
	struct rs_capture *capture = rcu_dereference_raw(recording);
	const struct rs_box_crash *crash;

	if (!capture)
		return;
	if (!atomic_xchg(&has_crashed, 1)) {
		rs_buffers_freeze(capture);
		rs_box_describe_crash(capture->box, message, oops_regs);
	}
	rs_bank_set_state(capture->box->bank, bank_size(), state);

	crash = rs_box_block(capture->box, RS_BOX_CRASH_BLOCK);
	if (state == RS_BOX_PANICKED && !region.is_reserved)
		rs_box_print(capture->box, crash->time);
}

static int on_panic(struct notifier_block *block, unsigned long action, void *message)
{
	freeze(message, NULL, RS_BOX_PANICKED);
	return NOTIFY_DONE;
}

/* The chain is called under the RCU read lock. */
static int on_die(struct notifier_block *block, unsigned long action, void *data)
{
	const struct die_args *args = data;

	if (action == DIE_OOPS && args->regs && !user_mode(args->regs))
		freeze(args->str, args->regs, RS_BOX_OOPSED);
	return NOTIFY_DONE;
}

static void mark_clean(void)
{
	if (recording_locked() && !atomic_read(&has_crashed))
		rs_bank_set_state(current_bank->memory, bank_size(), RS_BOX_FREE);
}

/* Recording goes on, so that a panic in a driver's shutdown is still kept. */
static int on_reboot(struct notifier_block *block, unsigned long action, void *command)
{
	mutex_lock(&lock);
	mark_clean();
	mutex_unlock(&lock);
	return NOTIFY_DONE;
}

static int on_module(struct notifier_block *block, unsigned long action, void *module)
{
	const struct rs_capture *capture;

	rcu_read_lock();
	capture = rcu_dereference(recording);
	if (capture && action == MODULE_STATE_GOING)
		rs_box_forget_module(capture->box, module);
	rcu_read_unlock();
	return NOTIFY_DONE;
}

/* We go first, since another notifier may hang, or reset the board. */
static struct notifier_block panic_notifier = { .notifier_call = on_panic, .priority = INT_MAX };
static struct notifier_block die_notifier = { .notifier_call = on_die, .priority = INT_MAX };
static struct notifier_block reboot_notifier = { .notifier_call = on_reboot, .priority = INT_MIN };
static struct notifier_block module_notifier = { .notifier_call = on_module };

static bool is_held(const struct bank *bank)
{
	return bank->is_held || (bank == current_bank && atomic_read(&has_crashed));
}

static struct bank *oldest_held(void)
{
	struct bank *oldest = NULL;

	for (struct bank *bank = banks; bank < banks + RS_BOX_BANKS; bank++)
		if (is_held(bank) && (!oldest || (s32)(bank->serial - oldest->serial) < 0))
			oldest = bank;
	return oldest;
}

/* Starts recording into a bank that is not held, if there is one. */
static int start(struct netlink_ext_ack *extack)
{
	struct bank *bank = banks[0].is_held ? &banks[1] : &banks[0];
	const struct bank *other = &banks[bank == &banks[0]];
	struct rs_capture_config *config;
	struct rs_capture *capture;
	struct rs_box *box;

	if (bank->is_held)
		return 0;
	bank->serial = max(bank->serial, other->serial) + 1;
	box = rs_box_new(bank->memory, bank_size(), bank->serial, boot_id, &chosen);
	if (box == ERR_PTR(-ENOSPC))
		return rs_refuse(extack, -ENOSPC, "it is too small for this many CPUs");
	if (IS_ERR(box))
		return rs_refuse(extack, PTR_ERR(box), "there is too little memory");

	capture = ERR_PTR(rs_refuse(extack, -ENOMEM, "there is too little memory"));
	config = kzalloc(sizeof(*config), RS_GFP);
	if (config) {
		config->selection = chosen;
		config->ring_size = RS_BLOCK_SIZE;
		config->box = box;
		capture = rs_capture_start(config, extack);
		kfree(config);
	}
	if (IS_ERR(capture)) {
		rs_box_free(box);
		return PTR_ERR(capture);
	}
	rs_bank_set_state(bank->memory, bank_size(), RS_BOX_RECORDING);
	current_bank = bank;
	atomic_set(&has_crashed, 0);
	rcu_assign_pointer(recording, capture);
	return 0;
}

static void stop(void)
{
	struct rs_capture *capture = recording_locked();

	if (!capture)
		return;
	/* The capture's end waits for an RCU grace period, and so for the notifiers. */
	RCU_INIT_POINTER(recording, NULL);
	rs_capture_end(capture);
	rs_box_free(capture->box);
	rs_capture_put(capture);

	current_bank->is_held = atomic_read(&has_crashed);
	if (!current_bank->is_held)
		rs_bank_set_state(current_bank->memory, bank_size(), RS_BOX_FREE);
	current_bank = NULL;
}

int rs_blackbox_release(u32 serial, struct netlink_ext_ack *extack)
{
	struct bank *bank;
	int err = 0;

	mutex_lock(&lock);
	bank = oldest_held();
	if (!bank || bank->serial != serial) {
		mutex_unlock(&lock);
		return rs_refuse(extack, -ENOENT, "the black box no longer holds that");
	}
	if (bank == current_bank)
		stop();
	rs_bank_set_state(bank->memory, bank_size(), RS_BOX_FREE);
	bank->is_held = false;
	if (!recording_locked())
		err = start(extack);
	mutex_unlock(&lock);
	return err;
}

ssize_t rs_blackbox_read(char __user *to, size_t room, loff_t offset)
{
	void *block = kmalloc(RS_BLOCK_SIZE, RS_GFP);
	const struct bank *bank;
	ssize_t size = 0;

	if (!block)
		return -ENOMEM;
	/* The copy to user space may wait for a disk, and a reboot needs the lock. */
	mutex_lock(&lock);
	bank = oldest_held();
	if (bank && offset < bank_size()) {
		size = min_t(size_t, room, RS_BLOCK_SIZE - (size_t)offset % RS_BLOCK_SIZE);
		memcpy(block, bank->memory + offset, size);
	}
	mutex_unlock(&lock);
	if (copy_to_user(to, block, size))
		size = -EFAULT;
	kfree(block);
	return size;
}

static void describe_recording(struct rs_box_status *status, const struct rs_capture *capture)
{
	const u64 since = max(rs_box_whole_since(capture->box), capture->start_time);
	const u64 now = ktime_get_boot_fast_ns();
	struct rs_cpu_count count;
	unsigned int cpu;

	status->is_recording = true;
	status->window = now - min(now, since);
	for_each_possible_cpu(cpu) {
		rs_buffers_count(capture, cpu, &count);
		status->recorded += count.recorded;
		status->lost += count.lost;
	}
}

void rs_blackbox_status(struct rs_box_status *status)
{
	mutex_lock(&lock);
	*status = (struct rs_box_status){
		.events = chosen.events,
		.address = region.address,
		.size = region.size,
		.is_reserved = region.is_reserved,
		.held = is_held(&banks[0]) + is_held(&banks[1]),
	};
	if (status->held)
		status->oldest_serial = oldest_held()->serial;
	if (recording_locked() && !atomic_read(&has_crashed))
		describe_recording(status, recording_locked());
	mutex_unlock(&lock);
}

/* The kernel exports its boot id only as this file. Without /proc, the id stays unknown. */
static void __init read_boot_id(void)
{
	struct file *file = filp_open("/proc/sys/kernel/random/boot_id", O_RDONLY, 0);
	loff_t position = 0;

	if (IS_ERR(file))
		return;
	kernel_read(file, boot_id, sizeof(boot_id) - 1, &position);
	filp_close(file, NULL);
	strim(boot_id);
}

int __init rs_blackbox_init(const char *parameter, const struct rs_selection *selection)
{
	struct netlink_ext_ack refusal = {};
	int err = rs_region_get(&region, parameter);

	if (err)
		return err;
	chosen = *selection;
	read_boot_id();
	for (unsigned int i = 0; i < RS_BOX_BANKS; i++) {
		banks[i].memory = region.memory + i * bank_size();
		banks[i].is_held = rs_bank_is_held(banks[i].memory, bank_size(), &banks[i].serial);
	}

	mutex_lock(&lock);
	err = start(&refusal);
	mutex_unlock(&lock);
	if (err) {
		pr_err("cannot start the black box: %s\n", refusal._msg);
		rs_region_put(&region);
		return err;
	}
	if (banks[0].is_held && banks[1].is_held)
		pr_warn("the black box is full, and records nothing until its crashes are saved with: ringside recover\n");
	else if (oldest_held())
		pr_notice("the black box holds a crash. Save it with: ringside recover\n");

	atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	register_die_notifier(&die_notifier);
	register_reboot_notifier(&reboot_notifier);
	register_module_notifier(&module_notifier);
	return 0;
}

void rs_blackbox_exit(void)
{
	if (!region.memory)
		return;
	unregister_module_notifier(&module_notifier);
	unregister_reboot_notifier(&reboot_notifier);
	unregister_die_notifier(&die_notifier);
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_notifier);
	mutex_lock(&lock);
	stop();
	mutex_unlock(&lock);
	rs_region_put(&region);
}
