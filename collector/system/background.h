/* SPDX-License-Identifier: MIT */
/*
 * Forks, and returns a descriptor in the child, or -1 after saying why. The
 * parent exits: with 0 once the child detaches, or else with the child's status.
 */
#ifndef SYSTEM_BACKGROUND_H
#define SYSTEM_BACKGROUND_H
int background_fork(void);

/* Lets the parent go, and gives up the terminal or the pipes that it had. */
void background_detach(int parent);

#endif
