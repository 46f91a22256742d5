// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if panic_notifier_list is declared in a header of its own. */
#if !__has_include(<linux/panic_notifier.h>)
#error "It is in linux/kernel.h."
#endif
