// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if an hrtimer's bases are declared in a header of their own. */
#if !__has_include(<linux/hrtimer_bases.h>)
#error "They are in linux/hrtimer.h."
#endif
