// SPDX-License-Identifier: MIT
/* A library that is compiled for each architecture, as seeds of the code fuzzer. It never runs. */
int outside(void *pointer);

__attribute__((section(".no_go.table"))) int count = 1;

__attribute__((noinline)) static int jumps_outside(void *pointer)
{
	return outside(pointer);
}

int calls(void *pointer)
{
	__attribute__((cleanup(outside))) int guarded = jumps_outside(pointer);

	return guarded + __atomic_fetch_add(&count, 1, __ATOMIC_SEQ_CST);
}

int jumps_to_own(void *pointer)
{
	return calls(pointer);
}

int jumps_by_pointer(int (*function)(void))
{
	return function();
}

int switches(int number, char *text)
{
	switch (number) {
	case 0:
		return outside(text);
	case 1:
		return text[3] * 7;
	case 2:
		return text[9]++;
	case 3:
		return calls(text) + 5;
	case 4:
		return text[1] / text[2];
	default:
		__builtin_trap();
	}
}

/* A static probe's note, as <sys/sdt.h> makes it, with arguments in each architecture's form. */
__asm__(".pushsection .note.stapsdt, \"\", \"note\"; .balign 4; .4byte 8, 2f - 1f, 3\n"
	".asciz \"stapsdt\"; 1: .dc.a 0x100, 0, 0; .asciz \"shop\", \"sale\"\n"
	".asciz \"-4@%edi 8@-16(%rbp,%rax,4) 4@$7 8@count(%rip) -2@x1 4@[sp, #8] 4@r3 8@16(a0) 8f@v0\"\n"
	"2: .balign 4; .popsection");

/* Each of these begins as a Go function does, and then has instructions that C does not make. */
#if defined(__x86_64__)
__attribute__((naked)) void odd(void)
{
	__asm__("0: cmp %r14, %rsp; jbe 1f; vmovd %esi, %xmm0; vpmovmskb %ymm0, %eax; ret\n"
		"1: call outside; jmp 0b");
}

/* It takes the address of its own middle, once to jump there and once to read it. */
__attribute__((naked)) void has_data(void)
{
	__asm__("lea 0f(%rip), %rax; jmp *%rax; 0: mov 1f(%rip), %al; 1: ret");
}
#elif defined(__aarch64__)
__attribute__((naked)) void odd(void)
{
	__asm__("0: cmp x0, x28; b.ls 1f; nop; ret; 1: bl outside; b 0b");
}
#endif
