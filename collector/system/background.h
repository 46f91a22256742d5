/* SPDX-License-Identifier: MIT */
/* --background: the process that the user started exits once its child has begun to record. */
#ifndef SYSTEM_BACKGROUND_H
#define SYSTEM_BACKGROUND_H

/*
 * Forks. In the child it returns a descriptor for background_detach(). The parent exits: with 0
 * once the child detaches, or else with the child's status. Returns -1 after saying why it cannot.
 */
int background_fork(void);

/* Lets the parent exit, and points the standard descriptors at /dev/null. */
void background_detach(int parent);

#endif
