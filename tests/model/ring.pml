/* SPDX-License-Identifier: MIT */
/*
 * The protocol of module/uapi/ring.h, for spin: a writer, an NMI that can nest
 * at any of its steps, and a reader. Everything is shrunk, so that the indices
 * wrap again and again. A record is one or two words of its serial number.
 *
 * Memory is sequentially consistent here. The barriers are what make real CPUs
 * keep this order; each FAULT_* breaks the order, and must be caught.
 */
#define BLOCK 2
#define BLOCKS 4
#define SIZE (BLOCK * BLOCKS)
#define WRAP (2 * SIZE)
#define SERIALS 2
#define BLOCK_END 9

#define DISTANCE(to, from) (((to) + WRAP - (from)) % WRAP)
#define ROUND_DOWN(position) ((position) - (position) % BLOCK)

typedef word {
	byte serial;
	byte size /* in a record's first word; 0 in its second */
};

word ring[SIZE];
byte head = WRAP - BLOCK, shared_head = WRAP - BLOCK, shared_tail = WRAP - BLOCK;
bool busy, in_nmi;
byte recorded; /* modulo SERIALS */
byte undecided; /* offered, and as yet neither recorded nor lost */

inline offer()
{
	undecided++;
	if
#ifndef FAULT_NO_BUSY_FLAG
	:: busy -> undecided--
#endif
	:: else ->
		busy = true;
		if :: size = 1 :: size = 2 fi;
		tail = ROUND_DOWN(shared_tail);
#ifdef FAULT_NO_WRAP
		used = (head >= tail -> head - tail : 0);
#else
		used = DISTANCE(head, tail);
#endif
		if
		:: used > SIZE - 2 * BLOCK -> undecided--
		:: else ->
			if
			:: head % BLOCK + size > BLOCK ->
				ring[head % SIZE].size = BLOCK_END;
				head = (ROUND_DOWN(head) + BLOCK) % WRAP
			:: else
			fi;
#ifdef FAULT_EARLY_HEAD
			shared_head = (head + size) % WRAP;
#endif
			ring[head % SIZE].size = size;
			ring[head % SIZE].serial = recorded;
			if
			:: size == 2 ->
				ring[(head + 1) % SIZE].size = 0;
				ring[(head + 1) % SIZE].serial = recorded
			:: else
			fi;
			recorded = (recorded + 1) % SERIALS;
			head = (head + size) % WRAP;
			shared_head = head; /* barrier A */
			undecided--
		fi;
		d_step { size = 0; tail = 0; used = 0 };
		busy = false
	fi
}

active proctype writer() provided (!in_nmi)
{
	byte size, tail, used;

	do
	:: offer(); assert(undecided == 0)
	od
}

active proctype nmi()
{
	byte size, tail, used;

	do
	:: in_nmi = true; offer(); in_nmi = false
	od
}

/* A word that has been read is spoilt, so reading it twice, or too soon, shows. */
inline take_word(wanted_size)
{
	d_step {
		assert(ring[next % SIZE].size == wanted_size && ring[next % SIZE].serial == expected);
		ring[next % SIZE].size = 0;
		ring[next % SIZE].serial = SERIALS;
		next = (next + 1) % WRAP
	}
}

active proctype reader()
{
	byte next = WRAP - BLOCK, end, expected;

	do
	:: end = shared_head; /* barrier B */
		assert(DISTANCE(end, next) <= SIZE);
#ifdef FAULT_EARLY_TAIL
		shared_tail = end;
#endif
		do
		:: next == end -> break
		:: next != end && ring[next % SIZE].size == BLOCK_END ->
			ring[next % SIZE].size = 0;
			next = (ROUND_DOWN(next) + BLOCK) % WRAP
		:: next != end && ring[next % SIZE].size == 2 ->
			take_word(2); take_word(0); expected = (expected + 1) % SERIALS
		:: else ->
			take_word(1); expected = (expected + 1) % SERIALS
		od;
		shared_tail = ROUND_DOWN(next) /* barrier C */
	od
}
