/* SPDX-License-Identifier: GPL-2.0-only */
/* Starts the capture that the module's parameters ask for, if they ask for one. */
#ifndef RS_PARAMETERS_H
#define RS_PARAMETERS_H

int rs_start_from_parameters(void);

#endif
