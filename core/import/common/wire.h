/* Walking the fields of a protocol buffer where it lies, with nanopb's decoder.
 *
 * Damage ends a walk early and is noted in the file, so it is checked once, at the end. */
#ifndef IMPORT_COMMON_WIRE_H
#define IMPORT_COMMON_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct wire_file {
    const uint8_t *damaged_at; /* NULL if none has been met. */
} wire_file;

/* A message, a string or a packed list. Its data is NULL if it is absent. */
typedef struct wire_span {
    wire_file *file;
    const uint8_t *data;
    size_t bytes;
} wire_span;

typedef struct wire_field {
    wire_span rest; /* What follows it in its message. */
    uint32_t number;
    uint64_t bits;  /* Of a field that is one number. */
    wire_span span; /* Of any other. */
} wire_field;

/* Moves on to the next field that has `field->number`. */
bool wire_next(wire_field *field);
#define EACH_FIELD(field, message, wanted) \
    for (wire_field field = { .rest = (message), .number = (wanted) }; wire_next(&(field));)

size_t wire_count(wire_span message, uint32_t number);
/* The last such field, or one of zeros. */
wire_field wire_find(wire_span message, uint32_t number);
bool wire_is(wire_span span, const char *text);
bool wire_equal(wire_span a, wire_span b);

/* The bytes that each number of a list takes. */
typedef enum wire_width { WIRE_VARIABLE = 0, WIRE_32_BITS = 4, WIRE_64_BITS = 8 } wire_width;

/* Reads a list of numbers, packed or not, and returns its length. The lowest `item_bytes` of each
 * of the first `room` go to `to`. */
size_t wire_numbers(wire_span message, uint32_t number, wire_width width, void *to,
                    size_t item_bytes, size_t room);

#endif
