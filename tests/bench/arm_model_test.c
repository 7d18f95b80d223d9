/* The models of `make bench-arm`, against cycle counts that Arm documents. */
#include "bench/arm/pipeline.h"
#include "bench/arm/replay.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>

#define FMLA "fmla v%d.4s, v0.4s, v1.s[0];"
#define FMLA3 FMLA FMLA FMLA
#define A53_LOAD \
    "ldr d2, [x1]; mov v3.d[1], x9;" FMLA "ldr x9, [x1, #8];" FMLA "add x2, x2, #16;" FMLA
#define A55_LOAD FMLA "ldr d2, [x1];" FMLA "mov v3.d[1], x9;" FMLA "ldr x9, [x1, #8];"
#define LOOP_END "subs x0, x0, #1; b.ne #-4;"
#define TIMES4(text) text text text text
#define TIMES5(text) text TIMES4(text)

/* Each %d is the next of 24 accumulators. */
// clang-format off
static const struct loop_case {
    const char *why, *core, *text;
    double issue, scoreboard;
} loops[] = {
    /* gemmlowp's kernel benchmark has a 12x8 tile by Arm for each core: 24 FMLA and 5 loads. */
    { "eight blocks of a load cycle and three FMLA", "a53",
      TIMES5(A53_LOAD) "nop; nop;" FMLA3 "nop; nop;" FMLA "subs x0, x0, #1;" FMLA FMLA
                       "ldr d4, [x1];" FMLA3 "b.ne #-4;",
      32, 32 },
    { "split loads hide behind FMLA", "a55",
      TIMES5(A55_LOAD) FMLA3 FMLA3 FMLA "subs x0, x0, #1;" FMLA FMLA "b.ne #-4;", 24, 24 },
    { "whole loads hide behind FMLA", "a72",
      TIMES5(FMLA3 "ldr q2, [x1], #16;") FMLA3 FMLA3 FMLA3 LOOP_END, 24, 24 },
    /* ncnn's developer guide. */
    { "a 128-bit load costs two cycles", "a55", "ldr q2, [x1];" TIMES4(FMLA3), 14, 14 },
    { "a 64-bit vector load costs one", "a53", TIMES4("ldr d2, [x1];" FMLA3), 16, 16 },
    { "and waits if a fourth FMLA came before it", "a53", TIMES4(FMLA3 FMLA3 "ldr d2, [x1];"), 28, 44 },
    /* The optimisation guides' throughputs, and latencies into an accumulator or another operand. */
    { "two FMLA a cycle", "a76", TIMES4(FMLA3), 6, 6 },
    { "a chain of FMLA", "a76", TIMES4("fmla v0.4s, v1.4s, v2.4s;"), 2, 8 },
    { "a chain through a factor", "a76", TIMES4("fmla v0.4s, v0.4s, v2.4s;"), 2, 16 },
    { "a chain of FMLA in order", "a55", TIMES4("fmla v0.4s, v1.4s, v2.4s;"), 4, 16 },
    { "two SDOT a cycle", "a76", TIMES4("sdot v%d.4s, v1.16b, v2.4b[0];"), 2, 2 },
    { "a chain of SDOT", "a55", TIMES4("sdot v0.4s, v1.16b, v2.4b[0];"), 4, 4 },
    { "two SMMLA a cycle", "a710", TIMES4("smmla v%d.4s, v1.16b, v2.16b;"), 2, 2 },
    { "one conversion in two cycles", "a76", TIMES4("scvtf v%d.4s, v1.4s;"), 8, 8 },
    { "one SMLAL a cycle, with SADALP beside", "a72",
      TIMES4("smlal v%d.8h, v1.8b, v2.8b; sadalp v%d.4s, v3.8h;"), 4, 4 },
    { "a chain of loads", "a72", TIMES4("ldr x1, [x1];"), 4, 16 },
};
// clang-format on

START_TEST(loops_take_their_documented_cycles)
{
    const struct loop_case *row = &loops[_i];
    instruction loop[64];
    size_t count = 0;
    int accumulators = 0;
    for (const char *at = row->text; *at; at = strchr(at, ';') + 1) {
        char pattern[64], text[64];
        (void)snprintf(pattern, sizeof pattern, "%.*s", (int)strcspn(at, ";"), at);
        (void)snprintf(text, sizeof text, pattern, 8 + accumulators % 24);
        accumulators += strchr(pattern, '%') != NULL;
        loop[count++] = instruction_parse(text);
    }
    const double issue = pipeline_loop_cycles(core_named(row->core), true, loop, count);
    const double scoreboard = pipeline_loop_cycles(core_named(row->core), false, loop, count);
    ck_assert_msg(issue == row->issue && scoreboard == row->scoreboard, "%s: %g and %g cycles",
                  row->why, issue, scoreboard);
}
END_TEST

static const struct access_case {
    const char *text;
    instruction_kind kind;
    int bytes, offset;
} accesses[] = {
    { "ldp q0, q1, [x3, #-32]!", VECTOR_LOAD, 32, -32 },
    { "ld1 { v0.16b, v1.16b }, [x3], #32", VECTOR_LOAD, 32, 0 },
    { "ld1r { v0.8h }, [x3]", VECTOR_LOAD, 2, 0 },
    { "st1 { v0.s }[1], [x3]", VECTOR_STORE, 4, 0 },
    { "ldrsb w0, [x3, x4]", LOAD, 1, 0 },
    { "str xzr, [x3, #8]", STORE, 8, 8 },
    { "prfm pldl1keep, [x3, #448]", PREFETCH, 0, 448 },
};

START_TEST(accesses_are_understood)
{
    const instruction in = instruction_parse(accesses[_i].text);
    ck_assert_int_eq(in.kind, accesses[_i].kind);
    ck_assert_int_eq(in.bytes, accesses[_i].bytes);
    ck_assert_int_eq(in.offset, accesses[_i].offset);
    ck_assert_int_eq(in.base, 3);
}
END_TEST

/* Each xN starts at 1000 N and ends at 7; memory holds 50 and 60. */
static const struct replay_case {
    const char *why, *text[3];
    uint64_t address;
} replays[] = {
    { "a sum", { "add x5, x1, x2, lsl #2", "prfm pldl1keep, [x5, #64]" }, 9064 },
    { "differences",
      { "sub x5, x9, x2", "sub x5, x5, #1, lsl #12", "prfm pldl1keep, [x5]" },
      2904 },
    { "copies", { "mov x5, x1", "mov x6, #24", "prfm pldl1keep, [x5, x6]" }, 1024 },
    { "spilt terms", { "ldp x5, x6, [sp]", "prfm pldl1keep, [x5, x6, lsl #3]" }, 530 },
    { "a narrow index",
      { "ldrh w5, [x4]", "add x5, x1, x5, lsl #6", "prfm pldl1keep, [x5]" },
      4200 },
    { "steps", { "ldr q0, [x3], #16", "ldr q0, [x3, #32]!", "prfm pldl1keep, [x3]" }, 3048 },
    { "a step by a register", { "ld1 { v0.16b }, [x3], x2", "prfm pldl1keep, [x3]" }, 5000 },
    { "a product is not replayed", { "mul x5, x1, x2", "prfm pldl1keep, [x5]" }, 7 },
};

START_TEST(prefetches_get_the_addresses_that_their_block_computes)
{
    const struct replay_case *row = &replays[_i];
    const uint64_t memory[] = { 50, 60 };
    uint64_t at_start[FIRST_VECTOR], at_end[FIRST_VECTOR];
    for (uint64_t i = 0; i < FIRST_VECTOR; i++) {
        at_start[i] = 1000 * i;
        at_end[i] = 7;
    }
    replay r = replay_begin(at_start, at_end);
    instruction in;
    for (int i = 0; (in = instruction_parse(row->text[i])).kind != PREFETCH; i++)
        replay_step(&r, &in, memory, false);
    ck_assert_msg(replay_address(&r, &in) == row->address, "%s", row->why);
}
END_TEST

/* The mean wait of loads `stride` lines apart and 100 cycles apart, on a Cortex-A53. */
static int64_t mean_wait(uint64_t stride, uint64_t prefetch_distance)
{
    enum { LOADS = 200 };
    caches *all = calloc(1, sizeof *all);
    all->core = core_named("a53");
    int64_t waited = 0;
    for (uint64_t i = 1; i <= LOADS; i++) {
        const int64_t now = (int64_t)i * 100 + waited;
        if (prefetch_distance)
            caches_prefetch(all, (i + prefetch_distance) * stride * LINE_BYTES, 0, now);
        waited += caches_access(all, i * stride * LINE_BYTES, 8, now);
    }
    free(all);
    return waited / LOADS;
}

START_TEST(misses_cost_unless_prefetched)
{
    ck_assert_int_eq(mean_wait(9, 0), core_named("a53")->levels[2].latency);
    ck_assert_int_lt(mean_wait(1, 0), 5);
    ck_assert_int_lt(mean_wait(9, 2), 5);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("arm_model");
    ADD_TABLE_TEST(suite, loops_take_their_documented_cycles, loops);
    ADD_TABLE_TEST(suite, accesses_are_understood, accesses);
    ADD_TABLE_TEST(suite, prefetches_get_the_addresses_that_their_block_computes, replays);
    ADD_TEST(suite, misses_cost_unless_prefetched);
    return suite;
}
