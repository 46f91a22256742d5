// SPDX-License-Identifier: GPL-2.0-only
/* The file operations of /dev/ringside. uapi/ring.h says what each one means. */
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "blackbox/blackbox.h"
#include "buffers.h"
#include "clients.h"
#include "compat/compat.h"
#include "device.h"
#include "memory.h"
#include "tasks.h"

static int device_open(struct inode *inode, struct file *file)
{
	struct rs_client *client;
	int err = rs_check_access(NULL);

	if (err)
		return err;
	client = kzalloc(sizeof(*client), RS_GFP);
	if (!client)
		return -ENOMEM;
	rs_client_add(client);
	file->private_data = client;
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	rs_client_remove(file->private_data);
	kfree(file->private_data);
	return 0;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	const struct rs_client *client = file->private_data;

	if (command != RS_IOC_TOKEN)
		return -ENOTTY;
	if (copy_to_user((void __user *)argument, &client->token, sizeof(client->token)))
		return -EFAULT;
	return 0;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	const unsigned long pages_per_area = 1UL << (RS_AREA_SHIFT - PAGE_SHIFT);
	const unsigned long area = vma->vm_pgoff / pages_per_area;
	const struct rs_capture *capture = rs_client_capture(file->private_data);
	const bool is_writable = area == RS_AREA_TAILS;

	if (!capture)
		return -ENXIO;
	if (vma->vm_pgoff % pages_per_area ||
	    vma->vm_end - vma->vm_start != rs_buffers_area_size(capture, area) ||
	    !(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if ((vma->vm_flags & VM_EXEC) || (!is_writable && (vma->vm_flags & VM_WRITE)))
		return -EPERM;

	/* mprotect() must not add what mmap() would have refused. */
	vm_flags_clear(vma, VM_MAYEXEC);
	if (!is_writable)
		vm_flags_clear(vma, VM_MAYWRITE);
	/* A mapping holds the file open, so a child's copy would keep the capture alive. */
	vm_flags_set(vma, VM_DONTCOPY);
	return rs_buffers_map(capture, area, vma);
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	poll_wait(file, &rs_readers, wait);
	return rs_client_poll(file->private_data);
}

static ssize_t device_read(struct file *file, char __user *to, size_t room, loff_t *offset)
{
	ssize_t size;

	if (*offset < RS_BLACK_BOX)
		return rs_tasks_read(to, room, offset);
	size = rs_blackbox_read(to, room, *offset - RS_BLACK_BOX);
	if (size > 0)
		*offset += size;
	return size;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
	.read = device_read,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = RS_DEVICE_NAME,
	.fops = &device_operations,
	.mode = 0600,
};

int rs_device_register(void)
{
	return misc_register(&device);
}

void rs_device_unregister(void)
{
	misc_deregister(&device);
}
