#include "base/flexbuffer.h"

#include "base/number.h"

enum {
    FLEX_INT = 1,
    FLEX_UINT = 2,
    FLEX_FLOAT = 3,
    FLEX_STRING = 5,
    FLEX_INDIRECT_INT = 6,
    FLEX_INDIRECT_FLOAT = 8,
    FLEX_MAP = 9,
    FLEX_VECTOR = 10,
    FLEX_BOOL = 26,
};

/* A type byte holds the type, then two bits for the width of what an offset leads to. */
static int type_of(uint8_t packed)
{
    return packed >> 2;
}

static size_t width_of(uint8_t packed)
{
    return (size_t)1 << (packed & 3);
}

static bool is_width(uint64_t width)
{
    return width == 1 || width == 2 || width == 4 || width == 8;
}

static uint64_t load(flex_map *map, uint64_t at, size_t width)
{
    const uint8_t *from = fb_span(&map->buffer, at, width);
    return from ? fb_load_unsigned(from, width) : 0;
}

/* Offsets lead backwards. */
static uint64_t follow(flex_map *map, uint64_t at, size_t width)
{
    return at - load(map, at, width);
}

/* A map's values are a vector: their count, the values, and a type byte for each. */
static bool open_root(flex_map *map, int type, const void *data, size_t bytes)
{
    *map = (flex_map){ .buffer = { .data = data, .bytes = bytes } };
    if (bytes < 3)
        return false;
    const uint8_t root_type = map->buffer.data[bytes - 2], root_width = map->buffer.data[bytes - 1];
    if (type_of(root_type) != type || !is_width(root_width))
        return false;
    const uint64_t width = map->value_width = width_of(root_type);
    map->values = follow(map, (uint64_t)bytes - 2 - root_width, root_width);
    map->count = load(map, map->values - width, map->value_width);
    return map->count < bytes && !map->buffer.damaged &&
           fb_span(&map->buffer, map->values, map->count * (width + 1));
}

/* Before the count lie the keys' offset and the keys' width. */
bool flex_open_map(flex_map *map, const void *data, size_t bytes)
{
    if (!open_root(map, FLEX_MAP, data, bytes))
        return false;
    const uint64_t width = map->value_width;
    map->keys = follow(map, map->values - 3 * width, map->value_width);
    const uint64_t key_width = load(map, map->values - 2 * width, map->value_width);
    map->key_width = (size_t)key_width;
    return is_width(key_width) && !map->buffer.damaged;
}

static uint8_t type_byte_at(const flex_map *map, uint64_t index)
{
    return map->buffer.data[map->values + map->count * map->value_width + index];
}

static bool load_number(const uint8_t *from, int type, size_t width, double *number)
{
    if (type == FLEX_INT)
        *number = (double)fb_load_signed(from, width);
    else if (type == FLEX_UINT || type == FLEX_BOOL)
        *number = (double)fb_load_unsigned(from, width);
    else if (type == FLEX_FLOAT && width == sizeof(float))
        *number = float_from_bits((uint32_t)fb_load_unsigned(from, width));
    else if (type == FLEX_FLOAT && width == sizeof(double))
        memcpy(number, from, sizeof *number);
    else
        return false;
    return true;
}

static bool value_at(flex_map *map, uint64_t index, double *number)
{
    const uint8_t packed = type_byte_at(map, index);
    int type = type_of(packed);
    size_t width = map->value_width;
    uint64_t at = map->values + index * width;
    if (type >= FLEX_INDIRECT_INT && type <= FLEX_INDIRECT_FLOAT) {
        at = follow(map, at, width);
        type += FLEX_INT - FLEX_INDIRECT_INT;
        width = width_of(packed);
    }
    const uint8_t *from = fb_span(&map->buffer, at, width);
    return from && load_number(from, type, width, number);
}

/* A string follows its length. */
static bool text_at(flex_map *map, uint64_t index, const char **text, size_t *length)
{
    if (index >= map->count || type_of(type_byte_at(map, index)) != FLEX_STRING)
        return false;
    const size_t width = width_of(type_byte_at(map, index));
    const uint64_t at = follow(map, map->values + index * map->value_width, map->value_width);
    const uint64_t bytes = load(map, at - width, width);
    *text = (const char *)fb_span(&map->buffer, at, bytes);
    *length = (size_t)bytes;
    return *text != NULL;
}

/* The map's count if it lacks the key. */
static uint64_t index_of(flex_map *map, const char *key)
{
    const size_t key_bytes = strlen(key) + 1;
    for (uint64_t i = 0; i < map->count; i++) {
        const uint64_t at = follow(map, map->keys + i * map->key_width, map->key_width);
        const uint8_t *text = fb_span(&map->buffer, at, key_bytes);
        if (text && !memcmp(text, key, key_bytes))
            return i;
    }
    return map->count;
}

bool flex_number(flex_map *map, const char *key, double *number)
{
    const uint64_t index = index_of(map, key);
    return index < map->count && value_at(map, index, number);
}

bool flex_text(flex_map *map, const char *key, const char **text, size_t *length)
{
    return text_at(map, index_of(map, key), text, length);
}

bool flex_root_text(const void *data, size_t bytes, size_t index, const char **text, size_t *length)
{
    flex_map vector;
    return open_root(&vector, FLEX_VECTOR, data, bytes) && text_at(&vector, index, text, length);
}
