// SPDX-License-Identifier: MIT
/*
 * Functions that end in each way that a compiler has. "endings COUNT" calls each with the numbers
 * below COUNT, and logs "FUNCTION ARGUMENT RESULT". The result is "-" if the call never returned.
 */
#include <setjmp.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "../workloads/workload.h"

#define PROBED __attribute__((noipa))
#define CALL(function, argument) printf("%s %ld %ld\n", #function, argument, function(argument))

static volatile long sink;

PROBED long returns_early(long n)
{
	if (n % 3 == 0)
		return 7;
	sink = getuid();
	if (n % 3 == 1)
		return -n;
	return n * n;
}

PROBED long switches(long n)
{
	switch (n % 7) {
	case 0:
		return sink = 11;
	case 1:
		return n * 3 + sink;
	case 2:
		return getuid() * 0 + n;
	case 3:
		return n << 9;
	case 4:
		return ++sink;
	case 5:
		return n / 3;
	default:
		return sink -= n;
	}
}

PROBED static long finish(long n)
{
	return n + 1000;
}

PROBED long jumps_to_own(long n)
{
	return finish(2 * n);
}

/* The time of the sleep is a part of the call. */
PROBED long jumps_to_libc(long n)
{
	/* On 32-bit ARM, libc's struct timespec is wider than the one that this call reads. */
	static const long time[] = { 0, 2 * MS };

	return syscall(SYS_nanosleep, &time, NULL);
}

static long (*volatile pointer)(long) = finish;

PROBED long jumps_by_pointer(long n)
{
	return pointer(n);
}

/* It is only ever called through a pointer, so nothing shows where it returns to. */
PROBED long jumps_out_of_sight(long n)
{
	return pointer(n);
}

static long (*volatile unseen)(long) = jumps_out_of_sight;

PROBED __attribute__((cold)) static void complain(void)
{
	sink++;
}

PROBED long has_cold_part(long n)
{
	if (n % 2) {
		complain();
		return sink * 0 - 5;
	}
	return n;
}

PROBED long recurses(long n)
{
	long result = 1;

	if (n % 4) {
		result = recurses(n - 1);
		printf("recurses %ld %ld\n", n - 1, result);
	}
	return result + n;
}

static jmp_buf back;

PROBED long jumps_back(long n)
{
	if (n % 2)
		longjmp(back, 1);
	return n;
}

static ucontext_t caller, coroutine;

/* Another stack runs in the middle of each call. */
PROBED long yields(long n)
{
	swapcontext(&caller, &coroutine);
	return n + 1;
}

static void run_coroutine(void)
{
	for (;;)
		swapcontext(&coroutine, &caller);
}

PROBED static void fill(long *values, long n)
{
	values[0] = 1000;
	values[1] = n;
}

/* At the label, a local variable lies where a function's entry has the return address. */
PROBED long has_label(long n)
{
	long values[2];

	fill(values, n);
	asm volatile(".globl inside; inside: nop" ::: "memory");
	return values[0] + values[1];
}

PROBED static void call_each(long n)
{
	CALL(returns_early, n);
	CALL(switches, n);
	CALL(jumps_to_own, n);
	CALL(jumps_to_libc, n);
	CALL(jumps_by_pointer, n);
	printf("jumps_out_of_sight %ld %ld\n", n, unseen(n));
	CALL(has_cold_part, n);
	CALL(recurses, n);
	CALL(yields, n);
	CALL(has_label, n);
	if (setjmp(back))
		printf("jumps_back %ld -\n", n);
	else
		CALL(jumps_back, n);
}

int main(int argc, char **argv)
{
	static char stack[64 << 10];

	MUST(getcontext(&coroutine));
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&coroutine, run_coroutine, 0);
	for (long n = 0; n < number(argv[1]); n++)
		call_each(n);
	return 0;
}
