/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's parameters, which can start a capture early in boot. */
#ifndef RS_PARAMETERS_H
#define RS_PARAMETERS_H

/*
 * Starts the black box, and a capture without an owner, if the parameters ask for them. Returns 0,
 * or a negative errno after logging why. One of the two may have started even then.
 */
int rs_start_from_parameters(void);

#endif
