// SPDX-License-Identifier: MIT
/* Every other call of parse() throws, through relay(), which has a destructor to run. */
#include <cstdio>

struct guard {
	~guard()
	{
		std::puts("unwound");
	}
};

extern "C" __attribute__((noipa)) long parse(long n)
{
	if (n % 2)
		throw n;
	return n;
}

extern "C" __attribute__((noipa)) long relay(long n)
{
	guard held;

	return parse(n) + 100;
}

extern "C" __attribute__((noipa)) long catches(long n)
{
	try {
		return relay(n);
	} catch (long thrown) {
		return -thrown;
	}
}

int main()
{
	for (long n = 0; n < 10; n++)
		std::printf("%ld\n", catches(n));
}
