#include "bench/arm/instruction.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPERANDS = 8 };

typedef struct operand {
    uint8_t number;
    uint8_t bytes, element_bytes;
    bool is_lane;
} operand;

typedef struct operands {
    int count;
    operand at[MAX_OPERANDS];
} operands;

/* `patterns` are a shell's, with | between them. */
static bool is_one_of(const char *name, const char *patterns)
{
    char pattern[256];
    (void)snprintf(pattern, sizeof pattern, "@(%s)", patterns);
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static uint8_t bytes_of(char letter)
{
    static const char letters[] = "bhswdxq";
    static const uint8_t bytes[] = { 1, 2, 4, 4, 8, 8, 16 };
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? bytes[found - letters] : 0;
}

/* Reads a register such as x3, wzr, q0, v1.4s or v2.s[1]. */
static bool parse_register(const char *word, operand *found)
{
    if (is_one_of(word, "sp|wsp|[wx]zr")) {
        *found =
            (operand){ strstr(word, "sp") ? STACK_POINTER : NO_REGISTER, word[0] == 'w' ? 4 : 8 };
        return true;
    }
    if (!isdigit(word[1]) || !(word[0] == 'v' || bytes_of(word[0])))
        return false;
    char *rest;
    const long number = strtol(word + 1, &rest, 10);
    const bool is_general = word[0] == 'w' || word[0] == 'x';
    *found = (operand){ (uint8_t)(is_general ? number : FIRST_VECTOR + number), bytes_of(word[0]) };
    if (*rest == '.') {
        const long lanes = strtol(rest + 1, &rest, 10);
        found->element_bytes = bytes_of(*rest);
        found->is_lane = !lanes || rest[1] == '[';
        found->bytes = (uint8_t)(found->element_bytes * (lanes ? lanes : 1));
    }
    return true;
}

static operands registers_in(const char *text, size_t length)
{
    char copy[128], *position;
    (void)snprintf(copy, sizeof copy, "%.*s", (int)length, text);
    operands found = { 0 };
    const char *separators = " \t,{}]!";
    for (char *word = strtok_r(copy, separators, &position); word && found.count < MAX_OPERANDS;
         word = strtok_r(NULL, separators, &position))
        found.count += parse_register(word, &found.at[found.count]);
    return found;
}

static bool is_vector(operand which)
{
    return which.number >= FIRST_VECTOR && which.number < FLAGS;
}

static void add_read(instruction *in, uint8_t number)
{
    if (number != NO_REGISTER && in->read_count < sizeof in->reads)
        in->reads[in->read_count++] = number;
}

static void add_write(instruction *in, uint8_t number)
{
    if (number != NO_REGISTER && in->write_count < sizeof in->writes)
        in->writes[in->write_count++] = number;
}

/* `address` follows the opening bracket. */
static void parse_address(instruction *in, const char *address)
{
    const size_t length = strcspn(address, "]");
    const operands inside = registers_in(address, length);
    const operands all = registers_in(address, strlen(address));
    for (int i = 0; i < all.count; i++)
        add_read(in, all.at[i].number);
    const char *number = memchr(address, '#', length);
    const long value = number ? strtol(number + 1, NULL, 0) : 0;
    in->base = inside.at[0].number;
    if (inside.count > 1) {
        in->index = inside.at[1].number;
        in->shift = (uint8_t)value;
    } else {
        in->offset = (int32_t)value;
    }
    const char *after = address + length + 1, *step = strchr(after, '#');
    in->updates_base = *after == '!' || *after == ',';
    in->advance = *after == '!' ? in->offset : step ? (int32_t)strtol(step + 1, NULL, 0) : 0;
    if (all.count > inside.count)
        in->advance_by = all.at[inside.count].number;
}

static void parse_memory(instruction *in, const char *name, const char *text, const char *address)
{
    parse_address(in, address + 1);
    if (name[0] == 'p') {
        in->kind = PREFETCH;
        in->prefetch_level = strstr(text, "l2") ? 1 : strstr(text, "l3") ? 2 : 0;
        return;
    }
    const operands data = registers_in(text, (size_t)(address - text));
    const bool stores = is_one_of(name, "st*"), replicates = is_one_of(name, "ld[1-4]r");
    if (is_vector(data.at[0]))
        in->kind = stores ? VECTOR_STORE : VECTOR_LOAD;
    else
        in->kind = stores ? STORE : LOAD;
    for (int i = 0; i < data.count; i++) {
        const operand each = data.at[i];
        in->bytes += replicates                  ? each.element_bytes
                     : is_one_of(name, "*[bhw]") ? bytes_of(name[strlen(name) - 1])
                                                 : each.bytes;
        if (stores)
            add_read(in, each.number);
        else
            add_write(in, each.number);
    }
    if (!stores && data.at[0].is_lane)
        in->accumulator = data.at[0].number;
    in->shuffles = replicates || data.at[0].is_lane || is_one_of(name, "??[2-4]");
}

static instruction_kind vector_kind(const char *name)
{
    static const struct {
        const char *patterns;
        instruction_kind kind;
    } groups[] = {
        { "fml[as]*|f?(n)madd|f?(n)msub|frecps|frsqrts", FLOAT_MULTIPLY_ADD },
        { "f?(n)mul*", FLOAT_MULTIPLY },
        { "fdiv|fsqrt", FLOAT_DIVIDE },
        { "?cvt*|frint*|frecpe|frsqrte", FLOAT_CONVERT },
        { "*@(add|addl|max|min|nm)v", VECTOR_REDUCE },
        { "fmov", VECTOR_SIMPLE },
        { "f*", FLOAT_ADD },
        { "*dot|*mmla", VECTOR_DOT },
        { "*@(mul|mla|mls)l?(2)", VECTOR_LONG_MULTIPLY },
        { "mul|ml[as]|sq?(r)dm*", VECTOR_MULTIPLY },
        { "?adalp|?aba*|[su]?(r)sra", VECTOR_ACCUMULATE },
        { "?q*@(sh|xt)*|?(?)rsh*", VECTOR_ROUNDING_SHIFT },
        { "?(?)sh[lr]*|s[lr]i|?xtl*", VECTOR_SHIFT },
        { "tb[lx]", VECTOR_TABLE },
        { "?@(add|sub)[lw]*|addp|?q*|*hn?(2)|?abd*", VECTOR_WIDENING },
    };
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        if (is_one_of(name, groups[i].patterns))
            return groups[i].kind;
    return VECTOR_SIMPLE;
}

static instruction_kind arithmetic_kind(const char *name, const operands *all)
{
    if (is_one_of(name, "b|b.*|bl|br|blr|ret|[ct]b?(n)z"))
        return BRANCH;
    if (all->count > 1 && is_vector(all->at[0]) != is_vector(all->at[1]))
        return is_vector(all->at[0]) ? TO_VECTOR : FROM_VECTOR;
    if (all->count && is_vector(all->at[0]))
        return vector_kind(name);
    if (is_one_of(name, "*@(mul|madd|msub|mneg)*"))
        return INTEGER_MULTIPLY;
    return is_one_of(name, "?div") ? INTEGER_DIVIDE : INTEGER;
}

static void parse_sum(instruction *in, const char *name, const char *text, const operands *all)
{
    if (!is_one_of(name, "add?(s)|sub?(s)|mov") || strpbrk(text, "wv") || strstr(text, "sr #"))
        return;
    const char *number = strchr(text, '#'), *shifted = strstr(text, "lsl #");
    const long shift = shifted ? strtol(shifted + strlen("lsl #"), NULL, 0) : 0;
    in->sum_sign = name[0] == 's' ? -1 : 1;
    in->base = all->count > 1 ? all->at[1].number : NO_REGISTER;
    if (all->count > 2) {
        in->index = all->at[2].number;
        in->shift = (uint8_t)shift;
    } else if (number) {
        in->offset = (int32_t)(in->sum_sign * strtol(number + 1, NULL, 0) * (1L << shift));
    }
}

static void parse_arithmetic(instruction *in, const char *name, const char *text)
{
    const operands all = registers_in(text, strlen(text));
    in->kind = arithmetic_kind(name, &all);
    const bool compares = is_one_of(name, "?(f)?(c)cmp?(e)|?(c)cmn|tst");
    const bool has_result = all.count && !compares && in->kind != BRANCH;
    for (int i = 0; i < all.count; i++) {
        in->is_quad |= all.at[i].bytes == 16;
        if (i || !has_result)
            add_read(in, all.at[i].number);
    }
    if (has_result) {
        const operand result = all.at[0];
        add_write(in, result.number);
        if (is_one_of(name, "*ml[as]*|*dot|?adalp|?aba*|*sra") || result.is_lane)
            in->accumulator = result.number;
        else if (is_one_of(name, "movk|bf*|bsl|bi[tf]|s[lr]i|tbx|*n2"))
            add_read(in, result.number);
    }
    if (compares || is_one_of(name, "@(add|sub|and|bic|neg|adc|sbc)s"))
        add_write(in, FLAGS);
    if (is_one_of(name, "b.*|?(f)cs*|?(f)ccm*|cin[cv]|cneg|adc*|sbc*"))
        add_read(in, FLAGS);
    if (in->kind == VECTOR_TABLE)
        in->table_registers = (uint8_t)(all.count - 2);
    if (in->kind == INTEGER)
        parse_sum(in, name, text, &all);
}

instruction instruction_parse(const char *text)
{
    instruction in = { .accumulator = NO_REGISTER,
                       .base = NO_REGISTER,
                       .index = NO_REGISTER,
                       .advance_by = NO_REGISTER };
    char name[16];
    text += strspn(text, " \t");
    const size_t length = strcspn(text, " \t");
    (void)snprintf(name, sizeof name, "%.*s", (int)length, text);
    const char *address = strstr(text, ", [");
    if (address)
        parse_memory(&in, name, text + length, address + 2);
    else
        parse_arithmetic(&in, name, text + length);
    return in;
}
