/* From the file's names to what they stand for. */
#include "import/onnx/reader.h"

#include <search.h>

/* It bounds the reader's own recursion. The verifier holds subgraphs to max_nesting. */
enum { MAX_DEPTH = 64 };

static named key_of(uint32_t space, wire_span name)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < name.bytes; i++)
        hash = hash * 31 + name.data[i];
    return (named){ space, hash, name, NO_TENSOR };
}

static int by_name(const void *left, const void *right)
{
    const named *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    if (a->space != b->space)
        return a->space < b->space ? -1 : 1;
    if (a->name.bytes != b->name.bytes)
        return a->name.bytes < b->name.bytes ? -1 : 1;
    return a->name.bytes ? memcmp(a->name.data, b->name.data, a->name.bytes) : 0;
}

named *name_find(const onnx_reader *reader, uint32_t space, wire_span name)
{
    const named key = key_of(space, name);
    named *const *found = tfind(&key, &reader->names, by_name);
    return found ? *found : NULL;
}

plait_status name_add(onnx_reader *reader, uint32_t space, wire_span name, named **record)
{
    ARENA_NEW(&reader->scratch, *record, 1, reader->err);
    **record = key_of(space, name);
    named **found = tsearch(*record, &reader->names, by_name);
    if (!found)
        return out_of_memory(reader->err);
    *record = *found;
    return PLAIT_OK;
}

plait_status scope_define(scope *self, wire_span name, int32_t tensor)
{
    named *record;
    PLAIT_TRY(self->graph->status);
    if (!name.bytes)
        return PLAIT_OK;
    PLAIT_TRY(name_add(self->reader, self->space, name, &record));
    if (record->tensor != NO_TENSOR)
        return BAD_MODEL(self->reader->err, "'%.*s' is defined twice", SHOWN(name));
    record->tensor = tensor;
    return PLAIT_OK;
}

/* A constant is shared. Any other tensor becomes a further input of the subgraph. */
static plait_status find_outside(scope *self, wire_span name, int32_t *tensor)
{
    int32_t outer;
    PLAIT_TRY(scope_find(self->outer, name, &outer));
    *tensor = outer;
    if (outer == NO_TENSOR)
        return PLAIT_OK;
    const plait_tensor *declared = emit_declared(self->outer->graph, outer);
    *tensor = emit_tensor(self->graph, declared);
    if (!declared->constant) {
        capture *added;
        ARENA_NEW(&self->reader->scratch, added, 1, self->reader->err);
        *added = (capture){ self->captures, outer, *tensor };
        self->captures = added;
        self->capture_count++;
    }
    return scope_define(self, name, *tensor);
}

plait_status scope_find(scope *self, wire_span name, int32_t *tensor)
{
    const named *record = name_find(self->reader, self->space, name);
    *tensor = record ? record->tensor : NO_TENSOR;
    if (record || !name.bytes)
        return PLAIT_OK;
    if (self->outer)
        return find_outside(self, name, tensor);
    return BAD_MODEL(self->reader->err, "nothing before it gives '%.*s'", SHOWN(name));
}

plait_status scope_open(const scope *from, emitter *graph, scope *opened)
{
    *opened = (scope){ .reader = from->reader,
                       .graph = graph,
                       .space = FIRST_SCOPE_SPACE + ++from->reader->space_count,
                       .call = from->call,
                       .opset = from->opset,
                       .depth = from->depth + 1 };
    if (opened->depth > MAX_DEPTH)
        return plait_fail(from->reader->err, PLAIT_OVER_LIMIT,
                          "subgraphs and functions nest more than %d deep", MAX_DEPTH);
    return PLAIT_OK;
}

plait_status read_text(onnx_reader *reader, wire_span span, const char **text)
{
    char *copy;
    IMPORT_NEW(reader->importer, copy, span.bytes + 1);
    if (span.bytes)
        memcpy(copy, span.data, span.bytes);
    *text = copy;
    return PLAIT_OK;
}
