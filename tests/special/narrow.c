// SPDX-License-Identifier: MIT
/* A 32-bit program that needs no 32-bit libc: seven getppid(), a failed open, and a 64-bit exec. */
#include <asm/unistd.h>

void _start(void);

static long call(long number, long first, const void *second, const void *third)
{
#if defined(__i386__)
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first), "c"(second), "d"(third)
			 : "memory");
	return number;
#elif defined(__arm__)
	register long r7 __asm__("r7") = number, r0 __asm__("r0") = first;
	register const void *r1 __asm__("r1") = second, *r2 __asm__("r2") = third;

	__asm__ volatile("svc 0" : "+r"(r0) : "r"(r7), "r"(r1), "r"(r2) : "memory");
	return r0;
#else
	register long a7 __asm__("a7") = number, a0 __asm__("a0") = first;
	register const void *a1 __asm__("a1") = second, *a2 __asm__("a2") = third;

	__asm__ volatile("ecall" : "+r"(a0) : "r"(a7), "r"(a1), "r"(a2) : "memory");
	return a0;
#endif
}

void _start(void)
{
	static const char *const command[] = { "/bin/calls", "count", "5", 0 };
	const long working_folder = -100;

	for (int i = 0; i < 7; i++)
		call(__NR_getppid, 0, 0, 0);
	call(__NR_openat, working_folder, "missing", 0);
	call(__NR_fcntl64, 1, (void *)1, 0);
	call(__NR_execve, (long)command[0], command, 0);
	call(__NR_exit, 1, 0, 0);
}
