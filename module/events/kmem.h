/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RS_EVENTS_KMEM_H
#define RS_EVENTS_KMEM_H

struct mm_struct;

void rs_record_first_rss(struct mm_struct *mm);

#endif
