/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RS_DEVICE_H
#define RS_DEVICE_H

int rs_device_register(void);
void rs_device_unregister(void);

#endif
