/* SPDX-License-Identifier: MIT */
/* Loads the module with modprobe, and explains a refusal. */
#ifndef SYSTEM_MODPROBE_H
#define SYSTEM_MODPROBE_H

#include "base/base.h"

/* Returns true if the module is surely not loaded. Without sysfs there is no telling. */
bool module_is_unloaded(void);

#define MODULES_FORBIDDEN                                                          \
	"the ringside module is not loaded, and kernel.modules_disabled is set.\n" \
	"Load the module earlier in the boot, for example from /etc/modules-load.d."

/* Loads the module unless it is loaded already. Returns 0, or -1 after saying why. */
int load_module_if_needed(void);

#endif
