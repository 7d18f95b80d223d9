/* Reading an operator's attributes, in each of the three ways that files store them. */
#include "base/flexbuffer.h"
#include "import/decompose/site.h"

#include <math.h>

/* Field numbers of TensorFlow's NodeDef, of an entry of its map, and of AttrValue and its list. */
enum { NODE_ATTRIBUTES = 5, ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { VALUE_LIST = 1, VALUE_TEXT, VALUE_INTEGER, VALUE_FLOAT, VALUE_BOOL };

/* A Flex operator's options are a FlexBuffer vector of its name and its NodeDef. */
bool attributes_open(site *at, wire_file *file)
{
    const plait_attrs *attrs = &at->node->attrs;
    const char *text;
    size_t bytes;
    if (!flex_root_text(attrs->options, attrs->options_bytes, 1, &text, &bytes))
        return false;
    at->node_def = (wire_span){ file, (const uint8_t *)text, bytes };
    return true;
}

/* The AttrValue, which is empty if there is none. */
static wire_span find_value(const site *at, const char *key)
{
    EACH_FIELD (entry, at->node_def, NODE_ATTRIBUTES)
        if (wire_is(wire_find(entry.span, ENTRY_KEY).span, key))
            return wire_find(entry.span, ENTRY_VALUE).span;
    return (wire_span){ at->node_def.file };
}

static bool open_map(const site *at, flex_map *map)
{
    return flex_open_map(map, at->node->attrs.options, at->node->attrs.options_bytes);
}

double attribute_number(const site *at, const char *key, double absent)
{
    flex_map map;
    double number;
    if (open_map(at, &map))
        return flex_number(&map, key, &number) ? number : absent;
    const wire_span value = find_value(at, key);
    EACH_FIELD (field, value, VALUE_FLOAT)
        return float_from_bits((uint32_t)field.bits);
    EACH_FIELD (field, value, VALUE_INTEGER)
        return (double)(int64_t)field.bits;
    EACH_FIELD (field, value, VALUE_BOOL)
        return field.bits != 0;
    return absent;
}

static int32_t saturate(double number)
{
    return (int32_t)fmin(fmax(number, -INT32_MAX), INT32_MAX);
}

int32_t attribute_integer(const site *at, const char *key, int32_t absent)
{
    return saturate(attribute_number(at, key, absent));
}

plait_string attribute_text(const site *at, const char *key)
{
    flex_map map;
    plait_string found;
    if (open_map(at, &map) && flex_text(&map, key, &found.text, &found.length))
        return found;
    const wire_span text = wire_find(find_value(at, key), VALUE_TEXT).span;
    return (plait_string){ text.bytes ? (const char *)text.data : "", text.bytes };
}

bool attribute_is(const site *at, const char *key, const char *text)
{
    const plait_string found = attribute_text(at, key);
    return found.length == strlen(text) && !memcmp(found.text, text, found.length);
}

ir_list attribute_integers(site *at, const char *key)
{
    enum { MOST = 2 * PLAIT_MAX_RANK };
    int64_t stored[MOST];
    const size_t count = wire_numbers(wire_find(find_value(at, key), VALUE_LIST).span,
                                      VALUE_INTEGER, WIRE_VARIABLE, stored, sizeof *stored, MOST);
    if (count > MOST)
        emit_fail(&at->emitter, PLAIT_BAD_MODEL, "its attribute '%s' is too long", key);
    int32_t *values = emit_alloc(&at->emitter, count, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = saturate((double)stored[i]);
    return (ir_list){ values ? (int32_t)count : 0, values };
}

ir_list option_integers(site *at, int field, int32_t count, int32_t absent)
{
    const fb_vector stored = fb_items(at->options, field, sizeof(int64_t));
    if (stored.count && stored.count != count)
        emit_fail(&at->emitter, PLAIT_BAD_MODEL, "field %d of its options has %d entries, not %d",
                  field, stored.count, count);
    int32_t *values = emit_alloc(&at->emitter, count, sizeof *values);
    for (int32_t i = 0; values && i < count; i++)
        values[i] = stored.count ? saturate((double)fb_signed_at(stored, i)) : absent;
    return (ir_list){ values ? count : 0, values };
}
