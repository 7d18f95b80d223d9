#include "operator_file.h"

#include <stdio.h>
#include <stdlib.h>

/* Every count and offset that is written here fits in a byte. */
static void append(stored_operand *to, const void *data, size_t bytes)
{
    memcpy(to->data + to->bytes, data, bytes);
    to->bytes += bytes;
}

#define APPEND(to, type, ...) append(to, (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

stored_operand operand_stored(const file_operand *operand)
{
    stored_operand stored = { 0 };
    for (size_t i = 0; i < operand->count; i++) {
        const double value = operand->values[i];
        if (operand->type == TFLITE_I32)
            APPEND(&stored, int32_t, (int32_t)value);
        else if (operand->type == TFLITE_I64)
            APPEND(&stored, int64_t, (int64_t)value);
        else if (operand->type == TFLITE_F16)
            APPEND(&stored, uint16_t, half_from_float((float)value));
        else
            APPEND(&stored, float, (float)value);
    }
    return stored;
}

typedef struct attribute {
    char key[32], value[32];
} attribute;

static bool next_attribute(const char **text, attribute *next)
{
    int length = 0;
    const bool found = sscanf(*text, " %31[^=]=%31s%n", next->key, next->value, &length) == 2;
    *text += length;
    return found;
}

static bool is_flag(const char *value)
{
    return !strcmp(value, "true") || !strcmp(value, "false");
}

/* A protocol buffer's field that has a length. */
static void append_field(stored_operand *to, uint8_t number, const void *data, size_t bytes)
{
    APPEND(to, uint8_t, (uint8_t)(number << 3 | 2), (uint8_t)bytes);
    append(to, data, bytes);
}

/* TensorFlow's AttrValue. */
static stored_operand encode_value(const char *text)
{
    enum { LIST = 1, TEXT, INTEGER, FLOAT, BOOL, OF_32_BITS = 5 };
    stored_operand value = { 0 }, integers = { 0 }, list = { 0 };
    if (is_flag(text)) {
        APPEND(&value, uint8_t, BOOL << 3, *text == 't');
    } else if (!strchr("-0123456789", *text)) {
        append_field(&value, TEXT, text, strlen(text));
    } else if (strchr(text, '.')) {
        APPEND(&value, uint8_t, FLOAT << 3 | OF_32_BITS);
        APPEND(&value, float, strtof(text, NULL));
    } else if (!strchr(text, ',')) {
        APPEND(&value, uint8_t, INTEGER << 3, (uint8_t)strtol(text, NULL, 10));
    } else {
        for (char *rest; *text; text = rest + (*rest == ','))
            APPEND(&integers, uint8_t, (uint8_t)strtol(text, &rest, 10));
        append_field(&list, INTEGER, integers.data, integers.bytes);
        append_field(&value, LIST, list.data, list.bytes);
    }
    return value;
}

/* A FlexBuffer vector of two strings: an empty name, and a NodeDef. */
flat_ref flex_options(const char *attributes)
{
    enum { ATTRIBUTES = 5, KEY = 1, VALUE = 2, STRING = 5 << 2, OF_ANY_TYPES = 10 << 2 };
    stored_operand node_def = { 0 }, options = { 0 };
    for (attribute next; next_attribute(&attributes, &next);) {
        const stored_operand value = encode_value(next.value);
        stored_operand entry = { 0 };
        append_field(&entry, KEY, next.key, strlen(next.key));
        append_field(&entry, VALUE, value.data, value.bytes);
        append_field(&node_def, ATTRIBUTES, entry.data, entry.bytes);
    }
    const uint8_t length = (uint8_t)node_def.bytes;
    APPEND(&options, uint8_t, 0, 0, length);
    append(&options, node_def.data, length);
    APPEND(&options, uint8_t, 0, 2, length + 4, length + 3, STRING, STRING, 4, OF_ANY_TYPES, 1);
    return flat_vector(options.data, options.bytes, 1);
}

static flat_ref custom_options(const operator_file *file)
{
    if (!file->attributes)
        return 0;
    if (!strncmp(file->name, "Flex", strlen("Flex")))
        return flex_options(file->attributes);
    attribute all[4];
    flex_entry entries[4];
    size_t count = 0;
    for (const char *text = file->attributes; next_attribute(&text, &all[count]); count++) {
        const char *value = all[count].value;
        entries[count] = (flex_entry){ all[count].key, FLEX_INT,
                                       is_flag(value) ? *value == 't' : strtoul(value, NULL, 10) };
    }
    return flex_map_of(entries, count);
}

/* A long serves for a narrower integer too, since the low bytes come first. */
static flat_ref options_table(const operator_file *file)
{
    flat_field fields[COUNT_OF(file->options.fields)];
    size_t count = 0;
    for (; count < COUNT_OF(fields) && file->options.fields[count].present; count++) {
        const option_field *field = &file->options.fields[count];
        fields[count] = field->count ? F_REF(field->id, flat_vector(field->values, field->count, 8))
                                     : F_LONG(field->id, field->values[0]);
    }
    return count ? flat_table(fields, count) : 0;
}

static flat_ref region(const operator_file *file)
{
    const flat_ref number = TFLITE_TENSOR("number", TFLITE_F32);
    const flat_ref tensors = TABLES(number, number, number);
    if (!file->region.computes)
        return tflite_graph(tensors, INTS(0, 1), INTS(1), 0);
    return tflite_graph(tensors, INTS(0, 1), INTS(2),
                        TABLES(TFLITE_OPERATOR(1, INTS(0, 1), INTS(2))));
}

static flat_ref tensor_of(const char *name, const file_operand *operand, uint32_t buffer)
{
    return TFLITE_TENSOR(name, operand->type,
                         flat_vector(operand->dim, (size_t)operand->rank, sizeof(int32_t)), buffer);
}

flat_file operator_file_write(const operator_file *file)
{
    flat_ref tensors[COUNT_OF(file->in) + 1], buffers[COUNT_OF(file->in)];
    int32_t inputs[COUNT_OF(file->in)], count = 0;
    for (; (size_t)count < COUNT_OF(file->in) && file->in[count].count; count++) {
        const stored_operand stored = operand_stored(&file->in[count]);
        buffers[count] = tflite_buffer(count ? flat_vector(stored.data, stored.bytes, 1) : 0);
        tensors[count] = tensor_of("x", &file->in[count], (uint32_t)count);
        inputs[count] = count;
    }
    tensors[count] = tensor_of("y", file->out, 0);
    const flat_ref node = TABLE(F_REF(OPERATOR_INPUTS, flat_vector(inputs, count, sizeof *inputs)),
                                F_REF(OPERATOR_OUTPUTS, INTS(count)),
                                F_REF(OPERATOR_CUSTOM_OPTIONS, custom_options(file)),
                                F_BYTE(OPERATOR_OPTIONS2_TAG, file->options.tag),
                                F_REF(OPERATOR_OPTIONS2, options_table(file)));
    const flat_ref graph =
        tflite_graph(flat_refs(tensors, (size_t)count + 1), INTS(0), INTS(count), TABLES(node));
    return TFLITE_MODEL(.codes = TABLES(file->name ? tflite_custom_code(file->name)
                                                   : tflite_code(file->code),
                                        tflite_code(file->region.op)),
                        .graphs = TABLES(graph, region(file)),
                        .buffers = flat_refs(buffers, (size_t)count));
}
