// SPDX-License-Identifier: MIT
/* A program with static probes. It logs whether the probe that has a semaphore was on. */
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <sys/sdt.h>

#define SEMAPHORE(name) \
	volatile unsigned short shop_##name##_semaphore __attribute__((section(".probes")))

SEMAPHORE(sale);
SEMAPHORE(many);
SEMAPHORE(close);

long total = 1000;

__attribute__((noinline)) static void sell(int item, short change, const int *prices)
{
	total += prices[item];
	if (shop_sale_semaphore)
		STAP_PROBE5(shop, sale, item, change, prices[item], total, 7);
}

int main(int argc, char **argv)
{
	const int prices[] = { 10 * argc, 20 * argc, 30 * argc };

	for (int item = 0; item < 3; item++)
		sell(item, (short)-item, prices);
	STAP_PROBE8(shop, many, argc, 2, 3, 4, 5, 6, 7, -argc);
	/* One probe, in two places. */
	STAP_PROBE1(shop, close, 1);
	printf("%d\n", shop_sale_semaphore);
	STAP_PROBE1(shop, close, 2);
	return 0;
}
