// SPDX-License-Identifier: MIT

// Goroutines whose stacks grow, and so move, in the middle of calls of descend().
package main

//go:noinline
func descend(depth int) int {
	var room [200]int

	if depth == 0 {
		return 0
	}
	room[depth] = depth
	return descend(depth-1) + room[depth]
}

func main() {
	sums := make(chan int)

	for i := 0; i < 3; i++ {
		go func() { sums <- descend(99) }()
	}
	println(<-sums + <-sums + <-sums)
}
