// SPDX-License-Identifier: GPL-2.0-only
/*
 * The group "marker", and /dev/ringside-marker. include/ringside/trace.h is the other side.
 *
 * This device is the only part of the module that a task without privilege can reach. It
 * takes text of a bounded size, which only the collector parses, and reveals nothing but
 * whether markers are being recorded.
 */
#include <linux/anon_inodes.h>
#include <linux/cred.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/uio.h>
#include <linux/vmalloc.h>

#include "../buffers.h"
#include "../probes.h"
#include "marker.h"

/*
 * These are compiled into applications, so they can never change. IOC_WATCH returns a
 * descriptor from which the is_recording page can be mapped. IOC_SEND writes one marker.
 */
#define IOC_WATCH _IO('r', 0xe1)
#define IOC_SEND(size) _IOC(_IOC_WRITE, 'r', 0xe2, size)

/* The first word of a page that applications map, so that they make no system call while idle. */
static u32 *is_recording;

static unsigned int user_count; /* of the captures that take markers */

static int prepare(struct rs_capture *capture)
{
	int err = 0;

	if (!rs_capture_has(capture, RS_MARKER))
		return 0;
	if (!user_count)
		err = rs_trace_marker_start();
	if (err)
		return err;
	capture->takes_markers = true;
	user_count++;
	WRITE_ONCE(*is_recording, true);
	return 0;
}

static void release(struct rs_capture *capture)
{
	if (!capture->takes_markers || --user_count)
		return;
	WRITE_ONCE(*is_recording, false);
	rs_trace_marker_stop();
}

void rs_marker_record(const char *text, size_t whole_size, bool is_from_tracefs)
{
	const struct rs_marker fields = {
		.tgid = current->tgid,
		.uid = from_kuid_munged(&init_user_ns, current_uid()),
		.is_cut = whole_size > RS_MAX_MARKER,
		.is_from_tracefs = is_from_tracefs,
	};
	struct rs_capture *capture;

	if (!whole_size)
		return;
	/* rs_probes_detach() waits for this section, after the capture has left the list. */
	rcu_read_lock();
	list_for_each_entry_rcu(capture, &rs_live_captures,
				live_link) if (rs_capture_has(capture, RS_MARKER))
		rs_record_text_inline(capture, RS_MARKER, &fields, text,
				      min_t(size_t, whole_size, RS_MAX_MARKER));
	rcu_read_unlock();
}

static ssize_t marker_write(struct kiocb *iocb, struct iov_iter *from)
{
	const size_t size = iov_iter_count(from);
	char text[RS_MAX_MARKER];

	if (!copy_from_iter_full(text, min(size, sizeof(text)), from))
		return -EFAULT;
	rs_marker_record(text, size, false);
	return size;
}

static int flag_mmap(struct file *file, struct vm_area_struct *vma)
{
	/* A private mapping may not be written either: its copy would no longer follow the flag. */
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EPERM;
	if (vma->vm_pgoff || vma_pages(vma) != 1)
		return -EINVAL;
	vm_flags_clear(vma, VM_MAYWRITE | VM_MAYEXEC);
	return rs_memory_map(vma, is_recording);
}

static const struct file_operations flag_operations = { .owner = THIS_MODULE, .mmap = flag_mmap };

static long marker_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	const size_t size = _IOC_SIZE(command);
	char text[RS_MAX_MARKER];

	/* mmap() needs a file that is open for reading, and the device is write-only. */
	if (command == IOC_WATCH)
		return anon_inode_getfd("[ringside]", &flag_operations, NULL, O_RDONLY | O_CLOEXEC);
	/*
	 * IOC_SEND does what write() does, but is harmless if the application has closed the
	 * descriptor and reused it for another file.
	 */
	if (command != IOC_SEND(size))
		return -ENOTTY;
	if (copy_from_user(text, (const void __user *)argument, min(size, sizeof(text))))
		return -EFAULT;
	rs_marker_record(text, size, false);
	return 0;
}

static int marker_open(struct inode *inode, struct file *file)
{
	if ((file->f_mode & (FMODE_READ | FMODE_WRITE)) != FMODE_WRITE)
		return -EACCES;
	return stream_open(inode, file);
}

static const struct file_operations marker_operations = {
	.owner = THIS_MODULE,
	.open = marker_open,
	.write_iter = marker_write,
	.unlocked_ioctl = marker_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = RS_DEVICE_NAME "-marker",
	.fops = &marker_operations,
	.mode = 0200,
};

int rs_marker_register(void)
{
	int err;

	is_recording = rs_memory_alloc(PAGE_SIZE);
	if (!is_recording)
		return -ENOMEM;
	err = misc_register(&device);
	if (err)
		vfree(is_recording);
	return err;
}

void rs_marker_unregister(void)
{
	misc_deregister(&device);
	vfree(is_recording);
}

const struct rs_group rs_marker_group = {
	.other_events = RS_EVENT_LIST(RS_MARKER),
	.prepare = prepare,
	.release = release,
};
