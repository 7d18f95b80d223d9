/* Instructions that take an operand from one lane of a vector. */
#ifndef NEON_LANE_H
#define NEON_LANE_H

/* Runs `statement` with the constant UNIT equal to `unit`, as an instruction's lane must be. */
// clang-format off
#define WITH_UNIT(unit, statement)                                 \
    do {                                                           \
        if ((unit) == 0)      { enum { UNIT = 0 }; statement; }    \
        else if ((unit) == 1) { enum { UNIT = 1 }; statement; }    \
        else if ((unit) == 2) { enum { UNIT = 2 }; statement; }    \
        else                  { enum { UNIT = 3 }; statement; }    \
    } while (0)
// clang-format on

#endif
