/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples the stack of each CPU at a fixed rate. */
#ifndef RS_SAMPLER_H
#define RS_SAMPLER_H

struct rs_capture;

/* Samples each CPU, present or future, at @frequency Hz. Returns 0 or a negative errno. */
int rs_sampler_start(struct rs_capture *capture, unsigned int frequency);

/* Cancels the timers, if they were started, and waits for them. */
void rs_sampler_stop(struct rs_capture *capture);

#endif
