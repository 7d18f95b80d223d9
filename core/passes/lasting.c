#include "passes/lasting.h"

#include "base/tree.h"
#include "ops/op.h"

typedef struct record {
    size_t length;
    const char *bytes;
    const void *elements;
    size_t element_bytes;
    const plait_constant *constant;
} record;

static void append(lasting_key *key, const void *data, size_t bytes)
{
    if (bytes && key->length + bytes <= sizeof key->bytes)
        memcpy(key->bytes + key->length, data, bytes);
    key->length += bytes;
}

/* Equal scales are made once too, so their addresses tell them apart. */
static void append_description(lasting_key *key, const plait_tensor *tensor)
{
    const plait_quant *quant = &tensor->quant;
    const int32_t facts[] = { (int32_t)tensor->dtype, tensor->rank, quant->axis, quant->block };
    const void *const scales[] = { quant->scale, quant->zero_point };
    append(key, facts, sizeof facts);
    append(key, tensor->dim, (size_t)tensor->rank * sizeof *tensor->dim);
    append(key, scales, sizeof scales);
}

static const lasting_key *if_whole(const lasting_key *key)
{
    return key->length <= sizeof key->bytes ? key : NULL;
}

const lasting_key *lasting_literal(lasting_key *room, const plait_tensor *like, const void *data)
{
    const plait_op none = PLAIT_OP_COUNT;
    room->length = 0;
    append(room, &none, sizeof none);
    append_description(room, like);
    room->elements = data;
    return if_whole(room);
}

const lasting_key *lasting_result(lasting_key *room, const plait_node *node)
{
    if (node->out_count != 1 || op_find(node->op)->random)
        return NULL;
    room->length = 0;
    room->elements = NULL;
    append(room, &node->op, sizeof node->op);
    append(room, &node->in_count, sizeof node->in_count);
    for (int32_t i = 0; i < node->in_count; i++) {
        if (node->in[i] && !value_of(node->in[i])->fixed)
            return NULL;
        append(room, &(uint64_t){ node->in[i] ? node->in[i]->constant->id : 0 }, sizeof(uint64_t));
    }
    append_description(room, node->out[0]);
    if (node->attrs)
        append(room, node->attrs, sizeof *node->attrs);
    return if_whole(room);
}

static int by_key(const void *left, const void *right)
{
    const record *a = left, *b = right;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    const int order = memcmp(a->bytes, b->bytes, a->length);
    return order || !a->element_bytes ? order : memcmp(a->elements, b->elements, a->element_bytes);
}

static record record_for(const lasting_key *key, const draft_value *value)
{
    return (record){ key->length, key->bytes, key->elements,
                     key->elements ? plait_tensor_bytes(&value->tensor) : 0,
                     value->tensor.constant };
}

bool lasting_recall(const lowering *lowered, const lasting_key *key, draft_value *value)
{
    if (!key)
        return false;
    const record wanted = record_for(key, value);
    record *const *found = tfind(&wanted, &lowered->lasting, by_key);
    if (found) {
        value->tensor.constant = (*found)->constant;
        value->fixed = true;
    }
    return found != NULL;
}

static void forget(void *owner)
{
    tree_forget(((lowering *)owner)->lasting);
}

plait_status lasting_remember(lowering *lowered, const lasting_key *key, draft_value *value,
                              plait_error *err)
{
    if (!key)
        return PLAIT_OK;
    record *added;
    ARENA_NEW(&lowered->arena, added, 1, err);
    *added = record_for(key, value);
    added->bytes = arena_copy(&lowered->arena, key->bytes, key->length, 1);
    added->elements = added->constant->data;
    const bool is_first = !lowered->lasting;
    if (!added->bytes || !tsearch(added, &lowered->lasting, by_key))
        return out_of_memory(err);
    value->fixed = true;
    if (is_first && arena_adopt(&lowered->arena, lowered, forget, err)) {
        lowered->lasting = NULL;
        return err->status;
    }
    return PLAIT_OK;
}
