#include "reference/nn/fingerprint.h"

enum { BLOCK = 64 };

static const uint64_t PRIME_0 = 0xc3a5c85c97cb3127U, PRIME_1 = 0xb492b66fbe98f273U,
                      PRIME_2 = 0x9ae16a3b2f90404fU;

static uint64_t little_endian(const uint8_t *bytes, size_t count)
{
    uint64_t value = 0;
    while (count--)
        value = value << 8 | bytes[count];
    return value;
}

/* The 64-bit word `index` words from `bytes`, which may be before it. */
static uint64_t word(const uint8_t *bytes, ptrdiff_t index)
{
    return little_endian(bytes + 8 * index, 8);
}

static uint64_t rotate(uint64_t value, int right)
{
    return value >> right | value << (64 - right);
}

static uint64_t fold(uint64_t value)
{
    return value ^ value >> 47;
}

static uint64_t merge(uint64_t first, uint64_t second, uint64_t factor)
{
    return fold((second ^ fold((first ^ second) * factor)) * factor) * factor;
}

static uint64_t hash_up_to_16(const uint8_t *bytes, size_t count, uint64_t factor)
{
    const uint8_t *end = bytes + count;
    if (count >= 8) {
        const uint64_t head = word(bytes, 0) + PRIME_2, tail = word(end, -1);
        return merge(rotate(tail, 37) * factor + head, (rotate(head, 25) + tail) * factor, factor);
    }
    if (count >= 4)
        return merge(count + (little_endian(bytes, 4) << 3), little_endian(end - 4, 4), factor);
    if (count == 0)
        return PRIME_2;
    const uint64_t head = bytes[0] + 256U * bytes[count / 2], tail = count + 4U * end[-1];
    return fold(head * PRIME_2 ^ tail * PRIME_0) * PRIME_2;
}

typedef struct pair {
    uint64_t first, second;
} pair;

static pair mix_four(const uint64_t words[4], uint64_t salt)
{
    return (pair){ rotate(words[0] + words[1], 43) + rotate(words[2], 30) + words[3],
                   words[0] + rotate(words[1] + salt, 18) + words[2] };
}

static uint64_t hash_up_to_64(const uint8_t *bytes, size_t count, uint64_t factor)
{
    const uint8_t *end = bytes + count;
    const uint64_t head = word(bytes, 0) * (count <= 32 ? PRIME_1 : PRIME_2);
    const pair outer = mix_four(
        (uint64_t[]){ head, word(bytes, 1), word(end, -1) * factor, word(end, -2) * PRIME_2 },
        PRIME_2);
    const uint64_t merged = merge(outer.first, outer.second, factor);
    if (count <= 32)
        return merged;
    const pair inner = mix_four((uint64_t[]){ word(bytes, 2) * factor, word(bytes, 3),
                                              (outer.first + word(end, -4)) * factor,
                                              (merged + word(end, -3)) * factor },
                                head);
    return merge(inner.first, inner.second, factor);
}

/* The running state of a long hash: three scalars, and a pair for each half of the last block. */
typedef struct state {
    uint64_t x, y, z;
    pair low, high;
} state;

static pair absorb_half(const uint8_t *bytes, uint64_t first_seed, uint64_t second_seed)
{
    const uint64_t start = first_seed + word(bytes, 0), last = word(bytes, 3);
    const uint64_t sum = start + word(bytes, 1) + word(bytes, 2);
    return (pair){ sum + last, rotate(second_seed + start + last, 21) + rotate(sum, 44) + start };
}

static state absorb_block(state s, const uint8_t *block, uint64_t factor, uint64_t weight)
{
    const uint64_t x =
        rotate(s.x + s.y + s.low.first + word(block, 1), 37) * factor ^ s.high.second * weight;
    const uint64_t y = rotate(s.y + s.low.second + word(block, 6), 42) * factor +
                       s.low.first * weight + word(block, 5);
    const uint64_t z = rotate(s.z + s.high.first, 33) * factor;
    return (state){ z, y, x, absorb_half(block, s.low.second * factor, x + s.high.first),
                    absorb_half(block + BLOCK / 2, z + s.high.second, y + word(block, 2)) };
}

/* The last block is the final 64 bytes, which may overlap the one before. */
static uint64_t hash_long(const uint8_t *bytes, size_t count)
{
    const uint64_t seed = 81, y = seed * PRIME_1 + 113;
    state s = { .x = seed * PRIME_2 + word(bytes, 0),
                .y = y,
                .z = fold(y * PRIME_2 + 113) * PRIME_2 };
    for (size_t at = 0; at + BLOCK < count; at += BLOCK)
        s = absorb_block(s, bytes + at, PRIME_1, 1);
    const uint64_t factor = PRIME_1 + 2 * (s.z & 0xff);
    s.high.first += (count - 1) % BLOCK;
    s.low.first += s.high.first;
    s.high.first += s.low.first;
    s = absorb_block(s, bytes + count - BLOCK, factor, 9);
    return merge(merge(s.low.first, s.high.first, factor) + fold(s.y) * PRIME_0 + s.z,
                 merge(s.low.second, s.high.second, factor) + s.x, factor);
}

uint64_t fingerprint(const uint8_t *bytes, size_t count)
{
    const uint64_t factor = PRIME_2 + 2 * (uint64_t)count;
    if (count <= 16)
        return hash_up_to_16(bytes, count, factor);
    return count <= BLOCK ? hash_up_to_64(bytes, count, factor) : hash_long(bytes, count);
}
