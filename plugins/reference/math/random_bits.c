/* STABLEHLO_RNG_BIT_GENERATOR, and the generators of Salmon and others (2011) that it names. */
#include "reference/math/kernels.h"

enum { PHILOX_ROUNDS = 10, THREEFRY_ROUNDS = 20, THREEFRY_WORDS = 2 };

void ref_philox(uint64_t key, uint64_t low, uint64_t high, uint32_t word[PHILOX_WORDS])
{
    uint32_t keys[2] = { (uint32_t)key, (uint32_t)(key >> 32) };
    word[0] = (uint32_t)low, word[1] = (uint32_t)(low >> 32);
    word[2] = (uint32_t)high, word[3] = (uint32_t)(high >> 32);
    for (int round = 0; round < PHILOX_ROUNDS; round++) {
        const uint64_t first = 0xd2511f53ULL * word[0], second = 0xcd9e8d57ULL * word[2];
        word[0] = (uint32_t)(second >> 32) ^ word[1] ^ keys[0];
        word[1] = (uint32_t)second;
        word[2] = (uint32_t)(first >> 32) ^ word[3] ^ keys[1];
        word[3] = (uint32_t)first;
        keys[0] += 0x9e3779b9;
        keys[1] += 0xbb67ae85;
    }
}

/* Threefry-2x32-20. The key is mixed in before the first round and after every fourth. */
static void threefry(uint64_t key, uint64_t counter, uint32_t word[THREEFRY_WORDS])
{
    static const uint8_t rotations[8] = { 13, 15, 26, 6, 17, 29, 16, 24 };
    const uint32_t low = (uint32_t)key, high = (uint32_t)(key >> 32);
    const uint32_t keys[3] = { low, high, low ^ high ^ 0x1bd11bda };
    word[0] = (uint32_t)counter + low;
    word[1] = (uint32_t)(counter >> 32) + high;
    for (uint32_t round = 1; round <= THREEFRY_ROUNDS; round++) {
        const unsigned rotation = rotations[(round - 1) % 8];
        word[0] += word[1];
        word[1] = (word[1] << rotation | word[1] >> (32 - rotation)) ^ word[0];
        if (round % 4 == 0) {
            word[0] += keys[round / 4 % 3];
            word[1] += keys[(round / 4 + 1) % 3] + round / 4;
        }
    }
}

/* The state is a key and a counter. Philox's upper counter is a third element, or else the key. */
static plait_status run(const ref_call *call, plait_error *err)
{
    (void)err;
    const size_t state_count = plait_element_count(call->node->in[0]);
    const size_t bytes = plait_tensor_bytes(call->node->out[1]);
    const bool by_threefry = call->attrs->mode == PLAIT_RNG_THREEFRY;
    const size_t block_bytes = (by_threefry ? THREEFRY_WORDS : PHILOX_WORDS) * sizeof(uint32_t);
    uint64_t state[3];
    memcpy(state, call->in[0], state_count * sizeof *state);
    for (size_t at = 0; at < bytes; at += block_bytes, state[1]++) {
        uint32_t block[PHILOX_WORDS];
        if (by_threefry)
            threefry(state[0], state[1], block);
        else
            ref_philox(state[0], state[1], state[state_count == 3 ? 2 : 0], block);
        memcpy((char *)call->out[1] + at, block, MIN(block_bytes, bytes - at));
    }
    memcpy(call->out[0], state, state_count * sizeof *state);
    return PLAIT_OK;
}

const ref_kernel ref_random_bits = { .run = run };
