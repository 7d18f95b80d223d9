#include "import/common/wire.h"

#include <pb_decode.h>
#include <string.h>

static bool read_number(pb_istream_t *stream, wire_width width, uint64_t *bits)
{
    *bits = 0;
    if (width == WIRE_VARIABLE)
        return pb_decode_varint(stream, bits);
    return width == WIRE_32_BITS ? pb_decode_fixed32(stream, bits)
                                 : pb_decode_fixed64(stream, bits);
}

/* Moves `span` past what the stream has read, or to its end after damage. */
static bool advance(wire_span *span, const pb_istream_t *stream, bool sound)
{
    if (!sound && !span->file->damaged_at)
        span->file->damaged_at = span->data;
    span->data += span->bytes - stream->bytes_left;
    span->bytes = sound ? stream->bytes_left : 0;
    return sound;
}

static bool read_value(pb_istream_t *stream, pb_wire_type_t type, wire_field *field)
{
    switch (type) {
    case PB_WT_VARINT:
        return read_number(stream, WIRE_VARIABLE, &field->bits);
    case PB_WT_32BIT:
        return read_number(stream, WIRE_32_BITS, &field->bits);
    case PB_WT_64BIT:
        return read_number(stream, WIRE_64_BITS, &field->bits);
    case PB_WT_STRING: {
        uint64_t length;
        if (!pb_decode_varint(stream, &length) || length > stream->bytes_left)
            return false;
        field->span.data = field->rest.data + (field->rest.bytes - stream->bytes_left);
        field->span.bytes = (size_t)length;
        return pb_read(stream, NULL, (size_t)length);
    }
    default:
        return false;
    }
}

bool wire_next(wire_field *field)
{
    while (field->rest.bytes) {
        pb_istream_t stream = pb_istream_from_buffer(field->rest.data, field->rest.bytes);
        pb_wire_type_t type;
        uint32_t number;
        bool at_end;
        field->bits = 0;
        field->span = (wire_span){ field->rest.file };
        const bool sound = pb_decode_tag(&stream, &type, &number, &at_end) && number &&
                           read_value(&stream, type, field);
        if (advance(&field->rest, &stream, sound) && number == field->number)
            return true;
    }
    return false;
}

size_t wire_count(wire_span message, uint32_t number)
{
    size_t count = 0;
    EACH_FIELD (field, message, number)
        count++;
    return count;
}

wire_field wire_find(wire_span message, uint32_t number)
{
    wire_field last = { .span.file = message.file };
    EACH_FIELD (field, message, number)
        last = field;
    return last;
}

bool wire_equal(wire_span a, wire_span b)
{
    return a.bytes == b.bytes && (!a.bytes || memcmp(a.data, b.data, a.bytes) == 0);
}

bool wire_is(wire_span span, const char *text)
{
    return wire_equal(span, (wire_span){ NULL, (const uint8_t *)text, strlen(text) });
}

size_t wire_numbers(wire_span message, uint32_t number, wire_width width, void *to,
                    size_t item_bytes, size_t room)
{
    size_t count = 0;
    EACH_FIELD (field, message, number) {
        if (!field.span.data && count++ < room)
            memcpy((char *)to + (count - 1) * item_bytes, &field.bits, item_bytes);
        for (wire_span packed = field.span; packed.bytes; count++) {
            pb_istream_t stream = pb_istream_from_buffer(packed.data, packed.bytes);
            if (advance(&packed, &stream, read_number(&stream, width, &field.bits)) && count < room)
                memcpy((char *)to + count * item_bytes, &field.bits, item_bytes);
        }
    }
    return count;
}
