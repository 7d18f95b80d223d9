/* Reading from a FlexBuffer, the usual form of a custom operator's options. */
#ifndef BASE_FLEXBUFFER_H
#define BASE_FLEXBUFFER_H

#include "base/flatbuffer.h"

typedef struct flex_map {
    fb_buffer buffer;
    uint64_t count;
    uint64_t keys, values; /* Positions in the buffer. */
    size_t key_width, value_width;
} flex_map;

/* False unless the bytes are a FlexBuffer whose root is a map. They must outlive `map`. */
bool flex_open_map(flex_map *map, const void *data, size_t bytes);
/* False unless the map has an integer, a float or a bool under `key`. */
bool flex_number(flex_map *map, const char *key, double *number);
/* Likewise for a string, which is not terminated. */
bool flex_text(flex_map *map, const char *key, const char **text, size_t *length);
/* False unless the bytes are a FlexBuffer whose root is a vector with a string at `index`. */
bool flex_root_text(const void *data, size_t bytes, size_t index, const char **text,
                    size_t *length);

#endif
