// SPDX-License-Identifier: MIT
/* Compiled twice, once with -DOTHER, it has two functions called twin(). It also calls time(). */
#include <time.h>

int call_other_twin(void);

static __attribute__((noipa)) int twin(int number)
{
	return number + 1;
}

#ifdef OTHER
int call_other_twin(void)
{
	int sum = 0;

	for (int i = 0; i < 50; i++)
		sum += twin(i);
	return sum;
}
#else
int main(void)
{
	for (int i = 0; i < 3; i++)
		if (twin(i) < 0 || time(NULL) < 0)
			return 1;
	return call_other_twin() < 0;
}
#endif
