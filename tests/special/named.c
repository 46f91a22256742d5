// SPDX-License-Identifier: MIT
/* Sleeps in a function whose symbol is the string SYMBOL. */
#include <unistd.h>

static volatile int depth;

void nap(void) __asm__(SYMBOL);

__attribute__((noipa)) void nap(void)
{
	usleep(20000);
	depth++;
}

int main(void)
{
	nap();
	return !depth;
}
