#include "acl_cl/writer/value.h"

#include <inttypes.h>
#include <math.h>

const char *kw_type_name(kw_type type, int lanes)
{
    static const char *const names[][2] = {
        [KW_FLOAT] = { "float", "float4" },
        [KW_INT] = { "int", "int4" },
        [KW_LONG] = { "long", "long4" },
        [KW_HALF] = { "half", "half4" },
    };
    return names[type][lanes == KW_QUAD];
}

/* Fractions are spelled as their bits, which are exact and have no decimal point to localise. */
kw_value kw_float(kw_writer *kw, float value)
{
    const uint32_t bits = bits_of_float(value);
    const bool whole = fabsf(value) < 0x1p24F && bits_of_float((float)(int32_t)value) == bits;
    if (!whole)
        return (kw_value){ KW_FLOAT, 1, kw_format(kw, "as_float(0x%08" PRIx32 "U)", bits) };
    return (kw_value){ KW_FLOAT, 1,
                       kw_format(kw, value < 0 ? "(%d.0f)" : "%d.0f", (int32_t)value) };
}

kw_value kw_integer(kw_writer *kw, kw_type type, int64_t value)
{
    if (type == KW_FLOAT)
        return kw_float(kw, (float)value);
    if (type == KW_HALF)
        return (kw_value){ type, 1, kw_format(kw, "((half)%d)", (int)value) };
    if (value == (type == KW_LONG ? INT64_MIN : INT32_MIN))
        return (kw_value){ type, 1, type == KW_LONG ? "LONG_MIN" : "INT_MIN" };
    const char *digits = kw_format(kw, "%" PRId64 "%s", value, type == KW_LONG ? "L" : "");
    return (kw_value){ type, 1, value < 0 ? kw_format(kw, "(%s)", digits) : digits };
}

kw_value kw_zero(kw_writer *kw, kw_type type)
{
    return kw_integer(kw, type, 0);
}

kw_value kw_let(kw_writer *kw, kw_type type, int lanes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *expression = kw_format_list(kw, format, arguments);
    va_end(arguments);
    const kw_value value = { type, lanes, kw_new_name(kw, "v") };
    kw_line(kw, "const %s %s = %s;", kw_type_name(type, lanes), value.text, expression);
    return value;
}

kw_value kw_widen(kw_writer *kw, kw_value value, int lanes)
{
    if (value.lanes >= lanes)
        return value;
    const char *text = kw_format(kw, "((%s)%s)", kw_type_name(value.type, lanes), value.text);
    return (kw_value){ value.type, lanes, text };
}

kw_value kw_apply(kw_writer *kw, kw_type type, const char *formula, const kw_value *operands,
                  size_t count)
{
    int lanes = 1;
    for (size_t i = 0; i < count; i++)
        lanes = MAX(lanes, operands[i].lanes);
    const char *text = "";
    for (const char *mark; (mark = strchr(formula, '$')); formula = mark + 2) {
        const char *part = mark[1] == 'T' ? kw_type_name(type, lanes)
                                          : kw_widen(kw, operands[mark[1] - '0'], lanes).text;
        text = kw_format(kw, "%s%.*s%s", text, (int)(mark - formula), formula, part);
    }
    return kw_let(kw, type, lanes, "%s%s", text, formula);
}

kw_value kw_cast(kw_writer *kw, kw_value value, kw_type type)
{
    if (value.type == type)
        return value;
    if (value.type != KW_FLOAT || type == KW_HALF)
        return KW_APPLY(kw, type, "convert_$T($0)", value);
    /* Not every driver follows the specification in giving 0 for NaN. */
    const kw_value number = KW_APPLY(kw, KW_FLOAT, "isnan($0) ? ($T)0 : $0", value);
    return KW_APPLY(kw, type, "convert_$T_sat($0)", number);
}

kw_value kw_compare(kw_writer *kw, const char *formula, kw_value a, kw_value b)
{
    /* True is 1 for scalars and -1 for vectors. */
    return KW_APPLY(kw, KW_INT, kw_format(kw, "convert_$T(%s) & 1", formula), a, b);
}

kw_value kw_select(kw_writer *kw, kw_value condition, kw_value if_true, kw_value if_false)
{
    const kw_value mask = kw_cast(kw, condition, if_true.type == KW_LONG ? KW_LONG : KW_INT);
    return KW_APPLY(kw, if_true.type, "$0 != 0 ? $1 : $2", mask, if_true, if_false);
}

kw_value kw_multiply_add(kw_writer *kw, kw_value a, kw_value b, kw_value c)
{
    if (c.type == KW_FLOAT || c.type == KW_HALF)
        return KW_APPLY(kw, c.type, "mad($0, $1, $2)", a, b, c);
    const bool is_short = c.type == KW_INT && kw->context->features.quick_mad24;
    return KW_APPLY(kw, c.type, is_short ? "mad24($0, $1, $2)" : "$0 * $1 + $2", a, b, c);
}

kw_value kw_dot_words(kw_writer *kw, kw_value a, kw_value b, kw_value c)
{
    kw_value sums[KW_QUAD] = { 0 };
    for (int lane = 0; lane < c.lanes; lane++)
        sums[lane] = KW_APPLY(kw, KW_INT, kw->context->features.dot, kw_lane(kw, a, lane),
                              kw_lane(kw, b, lane), kw_lane(kw, c, lane));
    return kw_from_lanes(kw, sums, c.lanes);
}

kw_value kw_lane(kw_writer *kw, kw_value value, int lane)
{
    if (value.lanes == 1)
        return value;
    return (kw_value){ value.type, 1, kw_format(kw, "%s.s%d", value.text, lane) };
}

kw_value kw_from_lanes(kw_writer *kw, const kw_value *scalars, int lanes)
{
    if (lanes == 1)
        return scalars[0];
    return kw_let(kw, scalars[0].type, lanes, "(%s)(%s, %s, %s, %s)",
                  kw_type_name(scalars[0].type, lanes), scalars[0].text, scalars[1].text,
                  scalars[2].text, scalars[3].text);
}

kw_value kw_mutable(kw_writer *kw, kw_value initial, int lanes)
{
    const kw_value variable = { initial.type, lanes, kw_new_name(kw, "m") };
    kw_line(kw, "%s %s = %s;", kw_type_name(initial.type, lanes), variable.text, initial.text);
    return variable;
}

void kw_assign(kw_writer *kw, kw_value target, kw_value value)
{
    kw_line(kw, "%s = %s;", target.text, value.text);
}
