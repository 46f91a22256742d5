/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef RS_UAPI_VERSION_H
#define RS_UAPI_VERSION_H

#define RS_VERSION "0.1.0"

#endif
