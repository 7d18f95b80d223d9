#include "acl_cl/writer/index.h"

#include <inttypes.h>
#include <stdlib.h>

kw_index kw_fixed(int64_t value)
{
    return (kw_index){ .offset = value };
}

kw_index kw_variable(const char *name, size_t extent)
{
    return (kw_index){ .count = extent > 1, .terms[0] = { name, 1, (int64_t)extent } };
}

kw_index kw_computed(kw_writer *kw, size_t extent, const char *format, ...)
{
    if (extent <= 1)
        return kw_fixed(0);
    va_list arguments;
    va_start(arguments, format);
    const char *expression = kw_format_list(kw, format, arguments);
    va_end(arguments);
    const char *name = kw_recall(kw, expression);
    if (!name) {
        name = kw_new_name(kw, "i");
        kw_line(kw, "const int %s = %s;", name, expression);
        kw_remember(kw, expression, name);
    }
    return kw_variable(name, extent);
}

kw_index kw_shift(kw_index index, int64_t amount)
{
    index.offset += amount;
    return index;
}

kw_index kw_scale(kw_index index, int64_t factor)
{
    if (!factor)
        return kw_fixed(0);
    index.offset *= factor;
    for (int i = 0; i < index.count; i++)
        index.terms[i].stride *= factor;
    return index;
}

int64_t kw_least(kw_index index)
{
    int64_t least = index.offset;
    for (int i = 0; i < index.count; i++)
        least += MIN(index.terms[i].stride, 0) * (index.terms[i].extent - 1);
    return least;
}

int64_t kw_greatest(kw_index index)
{
    return -kw_least(kw_scale(index, -1));
}

kw_index kw_take_constants(kw_index *index)
{
    kw_index constants = kw_fixed(MAX(index->offset, 0));
    kw_index rest = kw_fixed(MIN(index->offset, 0));
    for (int i = 0; i < index->count; i++) {
        const kw_term *term = &index->terms[i];
        kw_index *part = term->is_unrolled && term->stride > 0 ? &constants : &rest;
        part->terms[part->count++] = *term;
    }
    if (kw_least(rest) < 0)
        return kw_fixed(0);
    *index = rest;
    return constants;
}

bool kw_is_multiple(kw_index index, int64_t of)
{
    for (int i = 0; i < index.count; i++)
        if (index.terms[i].stride % of)
            return false;
    return index.offset % of == 0;
}

const char *kw_text(kw_writer *kw, kw_index index)
{
    const char *text = "";
    for (int i = 0; i < index.count; i++) {
        const kw_term *term = &index.terms[i];
        const char *sign = term->stride < 0 ? (i ? " - " : "-") : (i ? " + " : "");
        text = llabs(term->stride) == 1
                   ? kw_format(kw, "%s%s%s", text, sign, term->name)
                   : kw_format(kw, "%s%s%s * %lld", text, sign, term->name, llabs(term->stride));
    }
    if (!index.count)
        return kw_format(kw, "%" PRId64, index.offset);
    if (!index.offset)
        return text;
    return kw_format(kw, "%s %c %lld", text, index.offset < 0 ? '-' : '+', llabs(index.offset));
}

const char *kw_text_by_mad24(kw_writer *kw, kw_index index)
{
    enum { FACTOR_LIMIT = 1 << 23 };
    kw_index products = { 0 }, rest = kw_fixed(index.offset);
    for (int i = 0; i < index.count; i++) {
        const kw_term *term = &index.terms[i];
        const bool fits = llabs(term->stride) < FACTOR_LIMIT && term->extent <= FACTOR_LIMIT;
        kw_index *part = fits && term->stride != 1 ? &products : &rest;
        part->terms[part->count++] = *term;
    }
    const char *text = kw_text(kw, rest);
    for (const kw_term *term = products.terms; term < products.terms + products.count; term++)
        text = kw_format(kw, "mad24(%s, %" PRId64 ", %s)", term->name, term->stride, text);
    return text;
}

/* Every stride and the offset must be multiples of `size`. */
static kw_index divide_exactly(kw_index index, int64_t size)
{
    index.offset /= size;
    for (int i = 0; i < index.count; i++)
        index.terms[i].stride /= size;
    return index;
}

/* The size of the units, quads or single elements, that an index counts within `extent`. */
static int64_t grain_of(kw_index index, int64_t extent)
{
    return kw_is_multiple(index, 4) && extent % 4 == 0 ? 4 : 1;
}

/* The same index as one variable, which is taken to lie in [0, extent). */
static kw_index as_one_term(kw_writer *kw, kw_index index, int64_t extent)
{
    const int64_t grain = grain_of(index, extent);
    const char *text = kw_text(kw, divide_exactly(index, grain));
    return kw_scale(kw_computed(kw, (size_t)(extent / grain), "%s", text), grain);
}

static kw_index shortened(kw_writer *kw, kw_index index)
{
    const int64_t least = kw_least(index), span = kw_greatest(index) - least + 1;
    const int64_t extent = (int64_t)round_up((size_t)span, 4);
    return kw_shift(as_one_term(kw, kw_shift(index, -least), extent), least);
}

kw_index kw_add(kw_writer *kw, kw_index a, kw_index b)
{
    while (a.count + b.count > KW_MAX_TERMS) {
        kw_index *longer = a.count > b.count ? &a : &b;
        *longer = shortened(kw, *longer);
    }
    for (int i = 0; i < b.count; i++)
        a.terms[a.count++] = b.terms[i];
    return kw_shift(a, b.offset);
}

kw_index kw_join(kw_writer *kw, kw_index outer, size_t size, kw_index inner)
{
    return kw_add(kw, kw_scale(outer, (int64_t)size), inner);
}

/* Whether the terms fall into multiples of `size` and a remainder that stays in [0, size). */
static bool separates(kw_index index, int64_t size, kw_index *quotient, kw_index *remainder)
{
    kw_index multiples = { 0 }, rest = { 0 };
    for (int i = 0; i < index.count; i++) {
        kw_index *part = index.terms[i].stride % size ? &rest : &multiples;
        part->terms[part->count++] = index.terms[i];
    }
    rest.offset = (index.offset % size + size) % size;
    multiples.offset = index.offset - rest.offset;
    *quotient = divide_exactly(multiples, size);
    *remainder = rest;
    return kw_least(rest) >= 0 && kw_greatest(rest) < size;
}

static int64_t common_factor(int64_t a, int64_t b)
{
    return b ? common_factor(b, a % b) : a;
}

/* The largest factor of `size` that splits off with no division in the kernel. */
static int64_t free_factor(kw_index index, int64_t size)
{
    kw_index quotient, remainder;
    int64_t best = grain_of(index, size);
    for (int i = -1; i < index.count; i++) {
        const int64_t factor = i < 0 ? size : common_factor(size, llabs(index.terms[i].stride));
        if (factor > best && separates(index, factor, &quotient, &remainder))
            best = factor;
    }
    return best;
}

kw_index kw_split(kw_writer *kw, kw_index *index, size_t size)
{
    const int64_t factor = free_factor(*index, (int64_t)size);
    const size_t rest = size / (size_t)factor;
    kw_index high, low;
    (void)separates(*index, factor, &high, &low);
    *index = high;
    if (rest == 1)
        return low;
    const char *text = kw_text(kw, high);
    const size_t extent = (size_t)MAX(kw_greatest(high), 0) / rest + 1;
    *index = kw_computed(kw, extent, "(uint)(%s) / %zu", text, rest);
    return kw_join(kw, kw_computed(kw, rest, "(uint)(%s) %% %zu", text, rest), (size_t)factor, low);
}

kw_index kw_quotient(kw_writer *kw, kw_index index, size_t size)
{
    (void)kw_split(kw, &index, size);
    return index;
}

void kw_coordinates(kw_writer *kw, const plait_tensor *tensor, kw_index at,
                    kw_index coordinates[PLAIT_MAX_RANK])
{
    size_t outside = plait_element_count(tensor);
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        outside /= (size_t)tensor->dim[axis];
        coordinates[axis] = outside > 1 ? kw_split(kw, &at, (size_t)tensor->dim[axis]) : at;
        if (outside == 1)
            at = kw_fixed(0);
    }
}

kw_index kw_clamp_index(kw_writer *kw, kw_index index, size_t extent)
{
    if (kw_least(index) >= 0 && kw_greatest(index) < (int64_t)extent)
        return index;
    const char *text = kw_text(kw, index);
    if (kw_least(index) < 0)
        text = kw_format(kw, "max(%s, 0)", text);
    return kw_computed(kw, extent, "min(%s, %zu)", text, extent - 1);
}

const char *kw_and(kw_writer *kw, const char *a, const char *b)
{
    if (a && b)
        return kw_format(kw, "%s && %s", a, b);
    return a ? a : b;
}

kw_index kw_require(kw_writer *kw, const char **condition, kw_index index, size_t extent)
{
    if (kw_least(index) >= 0 && kw_greatest(index) < (int64_t)extent)
        return index;
    const char *test = kw_format(kw, "(uint)(%s) < %zu", kw_text(kw, index), extent);
    *condition = kw_and(kw, *condition, test);
    return as_one_term(kw, index, (int64_t)extent);
}
