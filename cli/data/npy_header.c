#include "data/npy_header.h"

#include "base/number.h"
#include "show/text.h"

#include <ctype.h>

enum { MAGIC_BYTES = sizeof NPY_MAGIC - 1, VERSION_BYTES = 2, DATA_ALIGNMENT = 64 };

/* NumPy's letter for each type; the size tells the rest. 'V' is how ml_dtypes saves bfloat16. */
static const char kinds[PLAIT_DTYPE_COUNT] = {
    [PLAIT_F16] = 'f',  [PLAIT_F32] = 'f', [PLAIT_F64] = 'f',  [PLAIT_BF16] = 'V',
    [PLAIT_I8] = 'i',   [PLAIT_I16] = 'i', [PLAIT_I32] = 'i',  [PLAIT_I64] = 'i',
    [PLAIT_U8] = 'u',   [PLAIT_U16] = 'u', [PLAIT_U32] = 'u',  [PLAIT_U64] = 'u',
    [PLAIT_BOOL] = 'b', [PLAIT_C64] = 'c', [PLAIT_C128] = 'c', [PLAIT_STRING] = 'S',
};

typedef struct scanner {
    const char *at, *end;
} scanner;

static plait_status damaged(plait_error *err)
{
    return plait_fail(err, PLAIT_BAD_INPUT, "its .npy header is damaged");
}

static void skip_spaces(scanner *text)
{
    while (text->at < text->end && isspace((uint8_t)*text->at))
        text->at++;
}

static bool accept(scanner *text, const char *token)
{
    skip_spaces(text);
    if (!span_starts_with((span){ (const uint8_t *)text->at, (size_t)(text->end - text->at) },
                          token))
        return false;
    text->at += strlen(token);
    return true;
}

static bool accept_quoted(scanner *text, scanner *inside)
{
    if (!accept(text, "'") && !accept(text, "\""))
        return false;
    *inside = (scanner){ text->at, memchr(text->at, text->at[-1], (size_t)(text->end - text->at)) };
    if (inside->end)
        text->at = inside->end + 1;
    return inside->end != NULL;
}

/* A number too large for any tensor stays too large, without overflowing. */
static bool accept_number(scanner *text, uint64_t *number)
{
    skip_spaces(text);
    const char *start = text->at;
    for (*number = 0; text->at < text->end && isdigit((uint8_t)*text->at); text->at++)
        *number = MIN(*number * 10 + (uint64_t)(*text->at - '0'), UINT32_MAX);
    return text->at > start;
}

static bool find_type(npy_header *header, char kind, uint64_t size)
{
    header->unicode = kind == 'U';
    header->item_bytes = (size_t)size * (header->unicode ? sizeof(uint32_t) : 1);
    header->tensor.dtype = PLAIT_STRING;
    if (kind == 'S' || kind == 'U')
        return size <= INT32_MAX / sizeof(uint32_t);
    for (plait_dtype dtype = 0; dtype < PLAIT_DTYPE_COUNT; dtype++) {
        header->tensor.dtype = dtype;
        if (kind && kinds[dtype] == kind && plait_dtype_bytes(dtype, 1) == size)
            return true;
    }
    return false;
}

static plait_status parse_type(scanner *text, npy_header *header, plait_error *err)
{
    scanner type;
    if (accept(text, "["))
        return plait_fail(err, PLAIT_BAD_INPUT, "it holds records; save one field as an array");
    if (!accept_quoted(text, &type))
        return damaged(err);
    const scanner whole = type;
    header->big_endian = accept(&type, ">");
    (void)(accept(&type, "<") || accept(&type, "|") || accept(&type, "="));
    if (accept(&type, "O"))
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "it holds pickled Python objects; convert them with astype() first");
    uint64_t size;
    const char *kind = type.at < type.end ? type.at++ : "";
    if (accept_number(&type, &size) && type.at == type.end && find_type(header, *kind, size))
        return PLAIT_OK;
    return plait_fail(err, PLAIT_BAD_INPUT, "no tensor has its NumPy type, '%.*s'",
                      (int)MIN(whole.end - whole.at, 32), whole.at);
}

static plait_status parse_order(scanner *text, npy_header *header, plait_error *err)
{
    header->fortran_order = accept(text, "True");
    return header->fortran_order || accept(text, "False") ? PLAIT_OK : damaged(err);
}

static plait_status parse_shape(scanner *text, npy_header *header, plait_error *err)
{
    plait_tensor *tensor = &header->tensor;
    uint64_t size, product = 1;
    if (!accept(text, "("))
        return damaged(err);
    for (tensor->rank = 0; accept_number(text, &size); accept(text, ",")) {
        accept(text, "L"); /* Python 2 marked long integers. */
        product *= MAX(size, 1);
        if (tensor->rank == PLAIT_MAX_RANK || product > INT32_MAX)
            return plait_fail(err, PLAIT_OVER_LIMIT,
                              "it is larger than a tensor can be: %d dimensions, %d elements",
                              PLAIT_MAX_RANK, INT32_MAX);
        tensor->dim[tensor->rank++] = (int32_t)size;
    }
    return accept(text, ")") ? PLAIT_OK : damaged(err);
}

static const struct {
    const char *key;
    plait_status (*parse)(scanner *text, npy_header *header, plait_error *err);
} fields[] = { { "descr", parse_type },
               { "fortran_order", parse_order },
               { "shape", parse_shape } };

static plait_status parse_dictionary(scanner text, npy_header *header, plait_error *err)
{
    unsigned seen = 0;
    if (!accept(&text, "{"))
        return damaged(err);
    for (scanner key; accept_quoted(&text, &key); accept(&text, ",")) {
        size_t i = 0;
        while (i < COUNT_OF(fields) && !accept(&key, fields[i].key))
            i++;
        if (i == COUNT_OF(fields) || key.at != key.end || !accept(&text, ":"))
            return damaged(err);
        PLAIT_TRY(fields[i].parse(&text, header, err));
        seen |= 1U << i;
    }
    return accept(&text, "}") && seen == (1U << COUNT_OF(fields)) - 1 ? PLAIT_OK : damaged(err);
}

static plait_status find_dictionary(span content, scanner *text, plait_error *err)
{
    const size_t length_at = MAGIC_BYTES + VERSION_BYTES;
    if (!span_starts_with(content, NPY_MAGIC) || content.bytes < length_at + sizeof(uint32_t))
        return plait_fail(err, PLAIT_BAD_INPUT, "it is not a .npy file");
    const int version = content.data[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return plait_fail(err, PLAIT_BAD_INPUT, "it has .npy version %d; 1 to 3 are known",
                          version);
    const size_t start = length_at + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    size_t length = 0;
    for (size_t i = start; i > length_at; i--)
        length = length << 8 | content.data[i - 1];
    if (length > content.bytes - start)
        return damaged(err);
    text->at = (const char *)content.data + start;
    text->end = text->at + length;
    return PLAIT_OK;
}

plait_status npy_header_parse(span content, npy_header *header, span *elements, plait_error *err)
{
    scanner text = { 0 };
    *header = (npy_header){ .tensor = { .size = sizeof header->tensor, .name = "" } };
    PLAIT_TRY(find_dictionary(content, &text, err));
    PLAIT_TRY(parse_dictionary(text, header, err));
    elements->data = (const uint8_t *)text.end;
    elements->bytes = content.bytes - (size_t)(elements->data - content.data);
    /* NumPy stores at least a byte for each string, which keeps memory in step with the file. */
    const unsigned long long needed =
        (unsigned long long)plait_element_count(&header->tensor) * MAX(header->item_bytes, 1);
    if (elements->bytes < needed)
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "it is cut short: it has %zu bytes of elements, and its shape needs %llu",
                          elements->bytes, needed);
    return PLAIT_OK;
}

plait_status npy_header_format(arena *pool, const npy_header *header, span *text, plait_error *err)
{
    const plait_tensor *tensor = &header->tensor;
    const char kind = kinds[tensor->dtype], *shape = "";
    if (!kind)
        return plait_fail(err, PLAIT_UNSUPPORTED, "NumPy has no type like %s",
                          plait_dtype_name(tensor->dtype));
    for (int32_t i = 0; i < tensor->rank; i++)
        shape = FORMAT(pool, "%s%s%d", shape, i ? ", " : "", tensor->dim[i]);
    const char *dictionary =
        FORMAT(pool, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%s%s), }",
               kind == 'S' || header->item_bytes == 1 ? '|' : '<', kind, header->item_bytes, shape,
               tensor->rank == 1 ? "," : "");
    const size_t start = MAGIC_BYTES + VERSION_BYTES + sizeof(uint16_t);
    text->bytes = round_up(start + strlen(dictionary) + 1, DATA_ALIGNMENT);
    const int length = (int)(text->bytes - start);
    text->data = (const uint8_t *)FORMAT(pool, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, length & 0xff,
                                         length >> 8, length - 1, dictionary);
    return PLAIT_OK;
}
