/* SPDX-License-Identifier: MIT */
/* Reads /proc/PID/maps. That needs the process's locks, and so is an errand. */
#ifndef CAPTURE_PROC_MAPS_H
#define CAPTURE_PROC_MAPS_H

#include "base/errand.h"
#include "uapi/events.h"

/* Is lent a mapping and its path, and may change both. Of mapping->file, only the inode is set. */
typedef void maps_line_taker(void *context, struct rs_mapping *mapping, char *path,
			     uint64_t device);

/* Runs the errand that reads the maps of the process @tgid. */
void proc_maps_fetch(struct errand *errand, uint32_t tgid);

/* Gives @take each executable mapping that @errand, which is done, has found in @tgid. */
void proc_maps_parse(const struct errand *errand, uint32_t tgid, maps_line_taker *take,
		     void *context);

#endif
