// SPDX-License-Identifier: GPL-2.0-only
/* Starts the module's parts, and stops them in reverse order. */
#include <linux/module.h>

#include "blackbox/blackbox.h"
#include "clients.h"
#include "compat/unwind.h"
#include "device.h"
#include "events/marker.h"
#include "events/sleep.h"
#include "events/uprobe.h"
#include "memory.h"
#include "netlink.h"
#include "parameters.h"
#include "paths.h"
#include "probes.h"
#include "uapi/version.h"

static int __init rs_init(void)
{
	int err;

	rs_probes_find();

	err = rs_paths_init();
	if (err)
		return err;
	err = rs_unwinder_init();
	if (err)
		goto free_percpu;
	err = rs_uprobes_init();
	if (err)
		goto exit_unwinder;
	err = rs_marker_register();
	if (err)
		goto exit_uprobes;
	err = rs_sleep_init();
	if (err)
		goto unregister_marker;
	err = rs_start_from_parameters();
	if (err)
		goto stop;
	err = rs_device_register();
	if (err)
		goto stop;
	err = rs_netlink_register();
	if (err)
		goto unregister_device;
	return 0;

unregister_device:
	rs_device_unregister();
stop:
	rs_sessions_exit();
	rs_blackbox_exit();
	rs_sleep_exit();
unregister_marker:
	rs_marker_unregister();
exit_uprobes:
	rs_uprobes_exit();
exit_unwinder:
	rs_unwinder_exit();
free_percpu:
	rs_pool_free(&rs_module_pool);
	return err;
}

/* An owner's open device pins the module, so no capture has an owner by now. */
static void __exit rs_exit(void)
{
	rs_netlink_unregister();
	rs_device_unregister();
	rs_sessions_exit();
	rs_blackbox_exit();
	rs_sleep_exit();
	rs_marker_unregister();
	rs_uprobes_exit();
	rs_unwinder_exit();
	rs_pool_free(&rs_module_pool);
}

module_init(rs_init);
module_exit(rs_exit);

MODULE_DESCRIPTION("Whole-system tracing for Perfetto");
MODULE_VERSION(RS_VERSION);
MODULE_LICENSE("GPL");
