#include "acl_cl/run/sharing.h"

#include <ctype.h>
#include <stdlib.h>

/* A program with no more than this builds soon enough, and keeps its constants for speed. */
enum { FEW_FUNCTIONS = 32 };
enum { FIXED = -1, HOLE = '@', UNSIGNED_HOLE = '$' };

/* A kernel's text with a hole for each number that need not be a constant, and those numbers. */
typedef struct outline {
    char *text;
    int32_t *numbers;
    size_t count;
} outline;

static bool begins_with(const char *line, const char *start)
{
    return !strncmp(line + strspn(line, " "), start, strlen(start));
}

/* A pragma, assembly or an array's declaration. */
static bool needs_constants(const char *line, size_t length)
{
    const bool declares_array = !memchr(line, '=', length) && length > 3 && line[length - 3] == ']';
    return begins_with(line, "#") || memchr(line, '"', length) || declares_array;
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.';
}

/* The end of an int or of a float's bits that begins at `at`, or NULL. Dividing by a variable is
 * slow, so a divisor is left alone. A line begins with spaces, so there is room to look back. */
static const char *end_of_number(const char *at, uint32_t *value)
{
    if (!isdigit((unsigned char)*at) || is_in_word(at[-1]) || at[-2] == '/' || at[-2] == '%')
        return NULL;
    char *end;
    const unsigned long long wide = strtoull(at, &end, 0);
    const bool is_bits = at[1] == 'x' && *end == 'U';
    end += is_bits;
    *value = (uint32_t)wide;
    return !is_in_word(*end) && wide <= (is_bits ? UINT32_MAX : INT32_MAX) ? end : NULL;
}

static char *outline_line(outline *made, char *to, const char *line, size_t length)
{
    for (const char *at = line; at < line + length;) {
        uint32_t value;
        const char *end = end_of_number(at, &value);
        if (end) {
            made->numbers[made->count++] = (int32_t)value;
            *to++ = end[-1] == 'U' ? UNSIGNED_HOLE : HOLE;
            at = end;
        } else {
            *to++ = *at++;
        }
    }
    return to;
}

static plait_status outline_of(arena *pool, const char *text, outline *made, plait_error *err)
{
    const size_t bytes = strlen(text) + 1;
    ARENA_NEW(pool, made->text, bytes, err);
    ARENA_NEW(pool, made->numbers, bytes / 2, err);
    char *to = made->text;
    bool is_unrolled = false;
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n") + 1;
        if (is_unrolled || needs_constants(text, length))
            to = mempcpy(to, text, length);
        else
            to = outline_line(made, to, text, length);
        is_unrolled = begins_with(text, "#pragma unroll\n");
    }
    return PLAIT_OK;
}

/* The kernels that have one outline. */
typedef struct kin {
    const outline *outlines; /* By kernel. */
    size_t *members, count;
    int *argument_of;                         /* By hole: the number that fills it, or FIXED. */
    size_t holes[MOST_NUMBERS], number_count; /* The first hole of each number. */
} kin;

static int32_t number_at(const kin *k, size_t member, size_t hole)
{
    return k->outlines[k->members[member]].numbers[hole];
}

static bool is_fixed(const kin *k, size_t hole)
{
    for (size_t member = 1; member < k->count; member++)
        if (number_at(k, member, hole) != number_at(k, 0, hole))
            return false;
    return true;
}

static bool always_agree(const kin *k, size_t hole, size_t other)
{
    for (size_t member = 0; member < k->count; member++)
        if (number_at(k, member, hole) != number_at(k, member, other))
            return false;
    return true;
}

/* False if that takes more than `most` arguments. */
static bool choose_arguments(kin *k, size_t most)
{
    for (size_t hole = 0; hole < k->outlines[k->members[0]].count; hole++) {
        k->argument_of[hole] = FIXED;
        if (is_fixed(k, hole))
            continue;
        size_t number = 0;
        while (number < k->number_count && !always_agree(k, hole, k->holes[number]))
            number++;
        if (number == most)
            return false;
        if (number == k->number_count)
            k->holes[k->number_count++] = hole;
        k->argument_of[hole] = (int)number;
    }
    return true;
}

static char *fill_hole(const kin *k, size_t hole, char kind, char *to, size_t room)
{
    const int argument = k->argument_of[hole];
    if (argument != FIXED)
        return to + snprintf(to, room, kind == HOLE ? "n%d" : "(uint)n%d", argument);
    return to +
           snprintf(to, room, kind == HOLE ? "%u" : "0x%08xU", (unsigned)number_at(k, 0, hole));
}

/* NULL if memory runs out. */
static const char *common_text(arena *pool, const kin *k)
{
    enum { LONGEST_INSERTION = 24 };
    const outline *first = &k->outlines[k->members[0]];
    const char *const body = strstr(first->text, ")\n{");
    const size_t insertions = first->count + k->number_count;
    char *const text =
        arena_alloc(pool, strlen(first->text) + 1 + insertions * LONGEST_INSERTION, 1);
    char *to = text;
    size_t hole = 0;
    for (const char *at = first->text; text && *at; at++) {
        for (size_t i = 0; at == body && i < k->number_count; i++)
            to += snprintf(to, LONGEST_INSERTION, ",\n    const int n%zu", i);
        if (*at == HOLE || *at == UNSIGNED_HOLE)
            to = fill_hole(k, hole++, *at, to, LONGEST_INSERTION);
        else
            *to++ = *at;
    }
    return text;
}

static plait_status join_kin(arena *pool, const kin *k, shared_kernel *shared, plait_error *err)
{
    const char *text = common_text(pool, k);
    for (size_t member = 0; member < k->count; member++) {
        shared_kernel *own = &shared[k->members[member]];
        *own = (shared_kernel){ k->members[0], text, .number_count = k->number_count };
        for (size_t i = 0; i < k->number_count; i++)
            own->numbers[i] = number_at(k, member, k->holes[i]);
    }
    return text ? PLAIT_OK : out_of_memory(err);
}

static bool are_alike(const kernel_list *list, size_t a, const char *a_text, size_t b,
                      const char *b_text)
{
    return list->kernels[a].code.group_size == list->kernels[b].code.group_size &&
           !strcmp(a_text, b_text);
}

static plait_status share_outlines(arena *pool, arena *scratch, const kernel_list *list,
                                   shared_kernel *shared, plait_error *err)
{
    outline *outlines;
    size_t *members;
    ARENA_NEW(scratch, outlines, list->count, err);
    ARENA_NEW(scratch, members, list->count, err);
    for (size_t i = 0; i < list->count; i++)
        PLAIT_TRY(outline_of(scratch, list->kernels[i].code.text, &outlines[i], err));
    for (size_t first = 0; first < list->count; first++) {
        if (shared[first].original != first)
            continue;
        kin k = { outlines, members };
        for (size_t i = first; i < list->count; i++)
            if (shared[i].original >= first &&
                are_alike(list, first, outlines[first].text, i, outlines[i].text))
                members[k.count++] = i;
        const size_t room =
            list->context.limits.arguments - list->kernels[first].code.argument_count;
        ARENA_NEW(scratch, k.argument_of, outlines[first].count, err);
        if (choose_arguments(&k, MIN(room, (size_t)MOST_NUMBERS)))
            PLAIT_TRY(join_kin(pool, &k, shared, err));
    }
    return PLAIT_OK;
}

static size_t count_functions(const shared_kernel *shared, size_t count)
{
    size_t functions = 0;
    for (size_t i = 0; i < count; i++)
        functions += shared[i].original == i;
    return functions;
}

/* Where registers are scarce, a variable in place of a constant may make a kernel spill. */
plait_status share_kernels(arena *pool, const kernel_list *list, shared_kernel **shared,
                           plait_error *err)
{
    ARENA_NEW(pool, *shared, list->count, err);
    for (size_t i = 0; i < list->count; i++) {
        shared_kernel *own = &(*shared)[i];
        own->text = list->kernels[i].code.text;
        while (!are_alike(list, own->original, (*shared)[own->original].text, i, own->text))
            own->original++;
    }
    plait_status status = PLAIT_OK;
    arena scratch = { 0 };
    if (count_functions(*shared, list->count) > FEW_FUNCTIONS && !list->context.limits.never_spills)
        status = share_outlines(pool, &scratch, list, *shared, err);
    arena_release(&scratch);
    return status;
}
