/* SPDX-License-Identifier: MIT */
/* Gets the module into the kernel. */
#ifndef SYSTEM_MODPROBE_H
#define SYSTEM_MODPROBE_H

#include "base/base.h"

/* False too where sysfs is not there to tell. */
bool module_is_unloaded(void);

#define MODULES_FORBIDDEN                                                          \
	"the ringside module is not loaded, and kernel.modules_disabled is set.\n" \
	"Load the module earlier in the boot, for example from /etc/modules-load.d."

/* Loads the module if it is installed but not loaded. Fails after saying why. */
int load_module_if_needed(void);

#endif
