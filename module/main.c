// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "device.h"
#include "netlink.h"
#include "probes.h"
#include "uapi/version.h"

static int __init rs_init(void)
{
	int err;

	rs_probes_find();

	err = rs_device_register();
	if (err)
		return err;
	err = rs_netlink_register();
	if (err)
		rs_device_unregister();
	return err;
}

/* A capture belongs to an open device, which pins the module: none is running. */
static void __exit rs_exit(void)
{
	rs_netlink_unregister();
	rs_device_unregister();
}

module_init(rs_init);
module_exit(rs_exit);

MODULE_DESCRIPTION("Whole-system tracing for Perfetto");
MODULE_VERSION(RS_VERSION);
MODULE_LICENSE("GPL");
