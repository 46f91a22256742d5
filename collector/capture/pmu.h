/* SPDX-License-Identifier: MIT */
/* Adds the counters of --pmu to a capture. */
#ifndef CAPTURE_PMU_H
#define CAPTURE_PMU_H

#include "capture/control.h"

/* @events has @count of enum pmu_event. Returns 0, or -1 after saying why. */
int pmu_attach(const uint8_t *events, size_t count, struct control *control, uint64_t token);

#endif
