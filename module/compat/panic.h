/* SPDX-License-Identifier: GPL-2.0-only */
/* Declares panic_notifier_list, which was in kernel.h before Linux 5.14. */
#ifndef RS_COMPAT_PANIC_H
#define RS_COMPAT_PANIC_H

#include <linux/kernel.h>
#include <linux/notifier.h>

#include "detected.h"

#ifdef RS_HAVE_PANIC_NOTIFIER
#include <linux/panic_notifier.h>
#endif

#endif
