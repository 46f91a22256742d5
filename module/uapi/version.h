/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The version of the release. The Makefile and the packages read it from here. */
#ifndef RS_UAPI_VERSION_H
#define RS_UAPI_VERSION_H

#define RS_VERSION "0.1.0"

#endif
