/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RS_SAMPLER_H
#define RS_SAMPLER_H

int rs_sampler_start(unsigned int frequency);
void rs_sampler_stop(void);

#endif
