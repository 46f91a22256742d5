/* SPDX-License-Identifier: MIT */
/* The names of the tracks by which a reader tells what a counter is. They are public. */
#ifndef MODEL_TRACK_NAMES_H
#define MODEL_TRACK_NAMES_H

/* Parents. In a merge, a machine's name may precede them. */
#define NETWORK_TRACK "Network"
#define THERMAL_TRACK "Thermal"
#define POLLS_TRACK "Polled files"

/* Of the counters under THERMAL_TRACK, those of the zones end so. */
#define TEMPERATURE_SUFFIX " Temperature"

/* A thread's counter, whose values are the kernel's SCHED_* numbers. */
#define POLICY_TRACK "Scheduling policy"

#endif
