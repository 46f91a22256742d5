/* SPDX-License-Identifier: GPL-2.0-only */
/* What the group "kmem" offers to the identity probes. */
#ifndef RS_EVENTS_KMEM_H
#define RS_EVENTS_KMEM_H

struct mm_struct;
struct rs_capture;

/*
 * Records the RSS of a new @mm, if RS_RSS is selected. Call it after the record that names
 * its owner: the collector ignores the RSS of an address space that it does not know.
 */
void rs_record_initial_rss(struct rs_capture *capture, struct mm_struct *mm);

#endif
