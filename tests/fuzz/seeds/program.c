// SPDX-License-Identifier: MIT
/*
 * A library that is compiled for each architecture, as seeds of the ELF fuzzer. It never runs.
 * Each function has another kind of frame, and so another kind of prologue and unwind rule.
 */
void outside(void *pointer);
double outside_real(double value);

/* The fuzzer fills the stack with addresses 4 bytes into functions. Here, that follows a call. */
#if defined(__arm__) || defined(__aarch64__)
__attribute__((naked)) void starts_with_call(void)
{
	__asm__("bl outside");
}
#else
/* Its frame is found by an expression, like those of a PLT entry and a signal handler. */
__attribute__((naked)) void has_expression(void)
{
	/* DW_CFA_def_cfa_expression: rsp + 8 + (((rip & 15) >= 11) << 3) */
	__asm__(".cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22\n"
		/* DW_CFA_expression: rbx is saved at *rsp + 8 */
		".cfi_escape 0x10, 3, 5, 0x77, 0, 0x06, 0x23, 8\n"
		"ret");
}
#endif

int leaf(int number)
{
	return number + 1;
}

void tail_call(void *pointer)
{
	outside(pointer);
}

void small_frame(void)
{
	char buffer[40];

	outside(buffer);
}

void large_frame(void)
{
	char buffer[1500];

	outside(buffer);
}

void variable_frame(unsigned int size)
{
	outside(__builtin_alloca(size));
}

double saves_reals(double a, double b)
{
	return outside_real(a) * outside_real(b) + a;
}

int branches(int *numbers, int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++) {
		if (!numbers[i])
			return -1;
		if (numbers[i] > 100)
			outside(&numbers[i]);
		sum += numbers[i];
	}
	return sum;
}

/* With -fexceptions, it has a personality routine, and on ARM an entry in .ARM.extab. */
int main(void)
{
	__attribute__((cleanup(outside))) int guarded = 0;

	outside(&guarded);
	return guarded;
}
