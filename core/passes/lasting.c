#include "passes/lasting.h"

#include "base/tree.h"
#include "ops/op.h"

/* What a recipe last gave. */
typedef struct product {
    bool is_lasting;
    plait_tensor tensor;
    draft_link link;
    int64_t details[RECIPE_DETAILS];
} product;

typedef struct record {
    size_t length;
    const char *bytes;
    const void *elements;
    size_t element_bytes;
    const plait_constant *constant;
    product *latest; /* For a recipe, in place of the constant. */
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

/* False unless each tensor is lasting or absent. */
static bool append_ids(lasting_key *key, const plait_tensor *const *tensors, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        if (tensors[i] && !value_of(tensors[i])->fixed)
            return false;
        append(key, &(uint64_t){ tensors[i] ? tensors[i]->constant->id : 0 }, sizeof(uint64_t));
    }
    return true;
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
    if (node->out_count != 1)
        return NULL;
    room->length = 0;
    room->elements = NULL;
    append(room, &node->op, sizeof node->op);
    append(room, &node->in_count, sizeof node->in_count);
    if (!append_ids(room, node->in, node->in_count) || op_find(node->op)->random)
        return NULL;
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
                     key->elements ? plait_tensor_bytes(&value->tensor) : 0 };
}

static void **root_of(const lowering *lowered, const record *entry)
{
    return forest_root(lowered->lasting, entry->bytes, entry->length);
}

static record *find(const lowering *lowered, const lasting_key *key, const draft_value *value)
{
    if (!key || !lowered->lasting)
        return NULL;
    const record wanted = record_for(key, value);
    record *const *found = tfind(&wanted, root_of(lowered, &wanted), by_key);
    return found ? *found : NULL;
}

bool lasting_recall(const lowering *lowered, const lasting_key *key, draft_value *value)
{
    const record *found = find(lowered, key, value);
    if (found) {
        value->tensor.constant = found->constant;
        value->fixed = true;
    }
    return found != NULL;
}

static plait_status insert(lowering *lowered, record fresh, plait_error *err)
{
    if (!lowered->lasting) {
        forest *records;
        ARENA_NEW(&lowered->arena, records, 1, err);
        PLAIT_TRY(arena_adopt(&lowered->arena, records, forest_forget, err));
        lowered->lasting = records;
    }
    fresh.bytes = arena_copy(&lowered->arena, fresh.bytes, fresh.length, 1);
    const record *added = arena_copy(&lowered->arena, &fresh, 1, sizeof fresh);
    if (!fresh.bytes || !added || !tsearch(added, root_of(lowered, added), by_key))
        return out_of_memory(err);
    return PLAIT_OK;
}

plait_status lasting_remember(lowering *lowered, const lasting_key *key, draft_value *value,
                              plait_error *err)
{
    if (!key)
        return PLAIT_OK;
    record fresh = record_for(key, value);
    fresh.constant = value->tensor.constant;
    fresh.elements = fresh.constant->data;
    PLAIT_TRY(insert(lowered, fresh, err));
    value->fixed = true;
    return PLAIT_OK;
}

/* The details are no part of the key, or each new shape could add a record. */
static const lasting_key *recipe_key(lasting_key *room, const macro_recipe *recipe)
{
    const plait_op none = PLAIT_OP_COUNT + 1;
    room->length = 0;
    room->elements = NULL;
    append(room, &none, sizeof none);
    append(room, &recipe->maker, sizeof recipe->maker);
    return append_ids(room, recipe->sources, RECIPE_SOURCES) ? room : NULL;
}

const plait_tensor *lasting_recall_recipe(draft *within, const macro_recipe *recipe)
{
    lasting_key room;
    const record *found = find(within->lowered, recipe_key(&room, recipe), NULL);
    if (!found || memcmp(found->latest->details, recipe->details, sizeof recipe->details) != 0)
        return NULL;
    const product *latest = found->latest;
    if (!latest->is_lasting)
        return latest->link.serial == within->serial ? &latest->link.value->tensor : NULL;
    draft_value *value = draft_add_value(within, &latest->tensor);
    if (!value)
        return NULL;
    value->fixed = true;
    return &value->tensor;
}

plait_status lasting_remember_recipe(draft *within, const macro_recipe *recipe, draft_value *made,
                                     plait_error *err)
{
    lasting_key room;
    const lasting_key *key = recipe_key(&room, recipe);
    if (!key)
        return PLAIT_OK;
    const record *found = find(within->lowered, key, NULL);
    record own = found ? *found : record_for(key, NULL);
    if (!found) {
        ARENA_NEW(&within->lowered->arena, own.latest, 1, err);
        PLAIT_TRY(insert(within->lowered, own, err));
    }
    *own.latest = (product){ made->fixed, made->tensor, { within->serial, made } };
    memcpy(own.latest->details, recipe->details, sizeof recipe->details);
    return PLAIT_OK;
}
