// SPDX-License-Identifier: MIT
/* A program that sleeps in a function with a mangled name. */
#include <unistd.h>

namespace shapes
{
template <typename T> struct box {
	__attribute__((noipa)) static int rest(T time)
	{
		return usleep(time) + 1;
	}
};
} // namespace shapes

int main()
{
	return shapes::box<long>::rest(20000) != 1;
}
