// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a dropped packet has a reason. */
#include <linux/skbuff.h>

enum skb_drop_reason test = SKB_DROP_REASON_NOT_SPECIFIED;
