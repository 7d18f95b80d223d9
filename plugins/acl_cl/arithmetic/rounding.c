#include "acl_cl/arithmetic/rounding.h"

#include "acl_cl/writer/flow.h"

#include <float.h>

/* FP_CONTRACT binds the front end only, and an assembler may still fuse a plain product. */
kw_value rounded_product(kw_writer *kw, kw_value a, kw_value b)
{
    return KW_APPLY(kw, KW_FLOAT, kw->context->features.fma ? "fma($0, $1, ($T)0)" : "$0 * $1", a,
                    b);
}

/* A number as the sum of two floats. */
typedef struct float_pair {
    kw_value high, low;
} float_pair;

/* Knuth's two-sum. */
static float_pair exact_sum(kw_writer *kw, kw_value a, kw_value b)
{
    const kw_value sum = KW_APPLY(kw, KW_FLOAT, "$0 + $1", a, b);
    const kw_value of_b = KW_APPLY(kw, KW_FLOAT, "$0 - $1", sum, a);
    return (float_pair){ sum,
                         KW_APPLY(kw, KW_FLOAT, "($0 - ($2 - $3)) + ($1 - $3)", a, b, sum, of_b) };
}

/* Each part has 12 bits, so that the product of two is exact. */
static float_pair split(kw_writer *kw, kw_value x)
{
    const kw_value bits = KW_APPLY(kw, KW_INT, "as_$T($0) & ~0xfff", x);
    const kw_value high = KW_APPLY(kw, KW_FLOAT, "as_$T($0)", bits);
    return (float_pair){ high, KW_APPLY(kw, KW_FLOAT, "$0 - $1", x, high) };
}

/* Dekker's product. */
static float_pair exact_product(kw_writer *kw, kw_value a, kw_value b)
{
    const float_pair x = split(kw, a), y = split(kw, b);
    const kw_value product = KW_APPLY(kw, KW_FLOAT, "$0 * $1", a, b);
    return (float_pair){ product,
                         KW_APPLY(kw, KW_FLOAT, "$0 * $2 - $4 + $0 * $3 + $1 * $2 + $1 * $3",
                                  x.high, x.low, y.high, y.low, product) };
}

/* An inexact sum takes whichever neighbour has its last bit set, so it never looks like a tie. */
static kw_value sum_rounded_to_odd(kw_writer *kw, kw_value a, kw_value b)
{
    const float_pair sum = exact_sum(kw, a, b);
    const kw_value truncated =
        KW_APPLY(kw, KW_INT, "as_$T($0) + ((as_$T($0) ^ as_$T($1)) >> 31)", sum.high, sum.low);
    return KW_APPLY(kw, KW_FLOAT, "$0 != 0 ? as_$T($1 | 1) : $2", sum.low, truncated, sum.high);
}

/* The emulation is Boldo and Melquiond's. */
kw_value rounded_multiply_add(kw_writer *kw, kw_value a, kw_value b, kw_value c)
{
    if (kw->context->features.fma)
        return KW_APPLY(kw, KW_FLOAT, "fma($0, $1, $2)", a, b, c);
    const float_pair product = exact_product(kw, a, b), sum = exact_sum(kw, c, product.high);
    return KW_APPLY(kw, KW_FLOAT, "$0 + $1", sum.high,
                    sum_rounded_to_odd(kw, sum.low, product.low));
}

/* The first `bits` binary places of a / b, for integers with a < b. The last is also set if
 * anything remains, which is all that rounding needs to know. */
static kw_value long_division(kw_writer *kw, kw_value a, kw_value b, size_t bits)
{
    const kw_value rest = kw_mutable(kw, a, 1), places = kw_mutable(kw, kw_zero(kw, a.type), 1);
    (void)kw_for(kw, bits, 1);
    const kw_value fits = KW_APPLY(kw, KW_INT, "2 * $0 >= $1", rest, b);
    kw_assign(kw, places, KW_APPLY(kw, a.type, "2 * $0 + $1", places, fits));
    kw_assign(kw, rest, KW_APPLY(kw, a.type, "2 * $0 - ($1 ? $2 : 0)", rest, fits, b));
    kw_end(kw);
    return KW_APPLY(kw, a.type, "$0 | ($1 != 0)", places, rest);
}

/* To the nearest integer with so many significant bits, with ties to even. It is not negative. */
static kw_value round_to_bits(kw_writer *kw, kw_value x, int bits)
{
    const int width = x.type == KW_LONG ? 64 : 32;
    const kw_value excess =
        kw_let(kw, KW_INT, 1, "max(%d - (int)clz(%s), 0)", width - bits, x.text);
    const kw_value unit = KW_APPLY(kw, x.type, "($T)1 << $0", excess);
    return KW_APPLY(kw, x.type, "($0 + ($1 - 1 + (($0 & $1) != 0)) / 2) & -$1", x, unit);
}

static kw_value significand_of(kw_writer *kw, kw_value x)
{
    return KW_APPLY(kw, KW_INT, "(as_int($0) & 0x7fffff) | 0x800000", x);
}

static kw_value exponent_of(kw_writer *kw, kw_value x)
{
    return KW_APPLY(kw, KW_INT, "((as_int($0) >> 23) & 255) - 127", x);
}

kw_value rounded_quotient(kw_writer *kw, kw_value a, kw_value b)
{
    enum { FLOAT_PLACES = FLT_MANT_DIG + 4 };
    const kw_value rough = KW_APPLY(kw, KW_FLOAT, "$0 / $1", a, b);
    if (kw->context->features.exact_division)
        return rough;
    const kw_value divisor = KW_APPLY(kw, KW_INT, "2 * $0", significand_of(kw, b));
    const kw_value places = long_division(kw, significand_of(kw, a), divisor, FLOAT_PLACES);
    const kw_value digits = round_to_bits(kw, places, FLT_MANT_DIG);
    const kw_value power = KW_APPLY(kw, KW_INT, "$0 - $1 - $2", exponent_of(kw, a),
                                    exponent_of(kw, b), kw_integer(kw, KW_INT, FLOAT_PLACES - 1));
    return KW_APPLY(kw, KW_FLOAT, "isnormal($0) && isnormal($1) ? ldexp((float)$2, $3) : $4", a, b,
                    digits, power, rough);
}

static range_quant range_in_doubles(kw_writer *kw, kw_value low, kw_value high)
{
    kw_line(kw, "const double low = %s, high = %s;", low.text, high.text);
    kw_line(kw, "const double scale = low == high ? 1 : (high - low) / 255;");
    kw_line(kw, "const double below = low / scale, above = high / scale;");
    kw_line(kw, "const double zero = 128 - below < 127 + above ? -128 - below : 127 - above;");
    const kw_value scale = kw_let(kw, KW_FLOAT, 1, "scale");
    return (range_quant){ scale, kw_let(kw, KW_FLOAT, 1, "round(zero)") };
}

/* The larger end of a range is scaled to have this as its top bit. A quotient has PLACES, and so
 * a count of levels, which is 256 times one, has LEVEL_PLACES. */
enum { TOP_BIT = 59, PLACES = 62, LEVEL_PLACES = PLACES - 8 };

static kw_value as_double_rounds(kw_writer *kw, kw_value x)
{
    return round_to_bits(kw, x, DBL_MANT_DIG);
}

static kw_value double_sum(kw_writer *kw, kw_value a, kw_value b)
{
    return as_double_rounds(kw, KW_APPLY(kw, KW_LONG, KW_SUM, a, b));
}

static kw_value double_quotient(kw_writer *kw, kw_value a, kw_value b)
{
    return as_double_rounds(kw, long_division(kw, a, b, PLACES));
}

static kw_value levels(kw_writer *kw, int64_t count)
{
    return kw_integer(kw, KW_LONG, count << LEVEL_PLACES);
}

static kw_value zero_point_in_longs(kw_writer *kw, kw_value below, kw_value above)
{
    const kw_value lowest = levels(kw, -INT8_MIN), highest = levels(kw, INT8_MAX);
    const kw_value from_below = double_sum(kw, lowest, below);
    const kw_value from_above = double_sum(kw, highest, above);
    const kw_value zero = KW_APPLY(kw, KW_LONG, "$0 < $1 ? $2 - $3 : $4 - $5", from_below,
                                   from_above, below, lowest, highest, above);
    const kw_value size = as_double_rounds(kw, KW_APPLY(kw, KW_LONG, "abs($0)", zero));
    const kw_value whole =
        kw_let(kw, KW_INT, 1, "((%s >> %d) + 1) / 2", size.text, LEVEL_PLACES - 1);
    return KW_APPLY(kw, KW_FLOAT, "$0 < 0 ? -$1 : $1", zero, whole);
}

/* The same steps in fixed point, each rounded to a double's bits. Floats would not do: a range as
 * plain as -1 to 1 puts the zero point on a tie, which those roundings decide. */
static range_quant range_in_longs(kw_writer *kw, kw_value low, kw_value high)
{
    const kw_value reach = KW_APPLY(kw, KW_FLOAT, "fmax(-$0, $1)", low, high);
    const kw_value shift = kw_let(kw, KW_INT, 1, "%d - %s", TOP_BIT, exponent_of(kw, reach).text);
    const char *fixed = "isnormal($2) ? (long)ldexp(fabs($0), $1) : 0";
    const kw_value down = KW_APPLY(kw, KW_LONG, fixed, low, shift, reach);
    const kw_value up = KW_APPLY(kw, KW_LONG, fixed, high, shift, reach);
    /* 256 times the scale. */
    const kw_value step = double_quotient(kw, double_sum(kw, down, up), levels(kw, UINT8_MAX));
    const kw_value below = double_quotient(kw, down, step), above = double_quotient(kw, up, step);
    const kw_value zero = zero_point_in_longs(kw, below, above);
    const kw_value scale = KW_APPLY(kw, KW_FLOAT, "ldexp((float)$0, -8 - $1)",
                                    round_to_bits(kw, step, FLT_MANT_DIG), shift);
    const kw_value any_scale =
        KW_APPLY(kw, KW_FLOAT, "isnormal($0) ? $1 : isinf($0) ? $0 : 1", reach, scale);
    return (range_quant){ any_scale, zero };
}

range_quant rounded_range(kw_writer *kw, kw_value low, kw_value high)
{
    range_quant quant =
        (kw->context->features.doubles ? range_in_doubles : range_in_longs)(kw, low, high);
    quant.zero_point = KW_APPLY(kw, KW_FLOAT, "fmin(fmax($0, -128.0f), 127.0f)", quant.zero_point);
    return quant;
}
