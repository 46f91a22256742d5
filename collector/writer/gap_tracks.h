/* SPDX-License-Identifier: MIT */
/* The tracks that show the user where the gaps are: losses, offline CPUs and suspends. */
#ifndef WRITER_GAP_TRACKS_H
#define WRITER_GAP_TRACKS_H

#include "writer/state.h"

/*
 * Ends or begins a slice "events lost", by how the RS_CPU_STATE in @event differs from cpu->state.
 */
void show_loss(struct writer *writer, struct cpu *cpu, const struct event *event);

/* Does the same for a slice "offline". */
void show_offline(struct writer *writer, struct cpu *cpu, const struct event *event);

/* Begins or ends the slice "suspended". */
void show_suspend(struct writer *writer, uint64_t time, bool is_start);

#endif
