/* What the models need to know of an AArch64 instruction, read from its disassembly. */
#ifndef BENCH_ARM_INSTRUCTION_H
#define BENCH_ARM_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

/* The groups that Arm's optimisation guides give one timing. */
typedef enum instruction_kind {
    INTEGER,
    INTEGER_MULTIPLY,
    INTEGER_DIVIDE,
    BRANCH,
    LOAD,
    STORE,
    PREFETCH,
    VECTOR_LOAD,
    VECTOR_STORE,
    TO_VECTOR, /* From a general register. */
    FROM_VECTOR,
    VECTOR_SIMPLE, /* This and all after it are arithmetic on the vector pipes. */
    VECTOR_WIDENING,
    VECTOR_SHIFT,
    VECTOR_ROUNDING_SHIFT,
    VECTOR_ACCUMULATE,
    VECTOR_MULTIPLY,
    VECTOR_LONG_MULTIPLY,
    VECTOR_DOT,
    VECTOR_TABLE,
    VECTOR_REDUCE,
    FLOAT_ADD,
    FLOAT_MULTIPLY,
    FLOAT_MULTIPLY_ADD,
    FLOAT_CONVERT,
    FLOAT_DIVIDE,
    KIND_COUNT
} instruction_kind;

/* Registers are numbered x0 to x30, sp, v0 to v31, and the flags. */
enum { STACK_POINTER = 31, FIRST_VECTOR = 32, FLAGS = 64, NO_REGISTER, REGISTER_COUNT };

typedef struct instruction {
    instruction_kind kind;
    bool is_quad; /* It works on 128 bits. */
    uint8_t read_count, reads[8];
    uint8_t write_count, writes[4];
    uint8_t accumulator; /* Read late, and so not among `reads`; or NO_REGISTER. */
    uint8_t table_registers;

    /* For memory. The address is base + (index << shift) + offset. */
    uint8_t bytes, base, index, shift;
    int32_t offset;
    bool updates_base; /* By `advance` and the register `advance_by`. */
    int32_t advance;
    uint8_t advance_by;
    bool shuffles;          /* It moves lanes as well, as LD2 and LD1R do. */
    uint8_t prefetch_level; /* 0 for the first. */

    /* A 64-bit ADD, SUB or MOV has the terms of an address, and this sign on its index. Else 0. */
    int8_t sum_sign;
} instruction;

/* `text` is as LLVM prints it. Whatever is not known counts as simple arithmetic. */
instruction instruction_parse(const char *text);

static inline bool instruction_uses_memory(const instruction *in)
{
    return in->kind >= LOAD && in->kind <= VECTOR_STORE;
}

static inline bool instruction_is_store(const instruction *in)
{
    return in->kind == STORE || in->kind == VECTOR_STORE;
}

#endif
