// SPDX-License-Identifier: MIT
/* An opaque id is the SipHash-1-3 of the address, cut to a size that is short to write and read. */
#include "writer/opaque_id.h"

#include <string.h>
#include <sys/auxv.h>

#include "base/base.h"

#define ID_BITS 49 /* seven bytes as a varint */

struct opaque_key opaque_key_random(void)
{
	struct opaque_key key;

	/* getrandom() would block early in a boot. The kernel gives each process 16 bytes. */
	memcpy(&key, (const void *)getauxval(AT_RANDOM), sizeof(key));
	return key;
}

static uint64_t rotate(uint64_t value, unsigned int bits)
{
	return value << bits | value >> (64 - bits);
}

static ALWAYS_INLINE void sip_round(uint64_t v[4])
{
	v[0] += v[1];
	v[2] += v[3];
	v[1] = rotate(v[1], 13) ^ v[0];
	v[3] = rotate(v[3], 16) ^ v[2];
	v[0] = rotate(v[0], 32) + v[3];
	v[2] += v[1];
	v[1] = rotate(v[1], 17) ^ v[2];
	v[3] = rotate(v[3], 21) ^ v[0];
	v[2] = rotate(v[2], 32);
}

HOT uint64_t opaque_id(const struct opaque_key *key, uint64_t address)
{
	const uint64_t *k = key->halves;
	/* SipHash ends a message with a block whose top byte is the message's length. */
	const uint64_t blocks[] = { address, (uint64_t)sizeof(address) << 56 };
	uint64_t v[] = { k[0] ^ 0x736f6d6570736575, k[1] ^ 0x646f72616e646f6d,
			 k[0] ^ 0x6c7967656e657261, k[1] ^ 0x7465646279746573 };

	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
		v[3] ^= blocks[i];
		sip_round(v);
		v[0] ^= blocks[i];
	}
	v[2] ^= 0xff;
	for (int i = 0; i < 3; i++)
		sip_round(v);
	return (v[0] ^ v[1] ^ v[2] ^ v[3]) >> (64 - ID_BITS);
}
