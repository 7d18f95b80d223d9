/* Tensor lists. A list is held as its elements stacked, so they must all have one shape. A size
 * that is unknown until an element is written is 0 until then. */
#include "import/decompose/site.h"

enum { THE_LIST };

static int32_t as_vector(emitter *e, int32_t x)
{
    return RESHAPE_TO(e, x, VECTOR(e, -1));
}

/* Zeros. A scalar for the elements' shape means that even their rank was unknown. */
static int32_t new_list(site *at, int32_t length, int32_t element_shape)
{
    emitter *e = &at->emitter;
    const plait_tensor *list = site_result(at, 0);
    int32_t unknown[PLAIT_MAX_RANK] = { 0 };
    const int32_t sizes = emit_declared(e, element_shape)->rank
                              ? EMIT(e, RELU, emit_cast(e, element_shape, PLAIT_I32))
                              : emit_vector(e, (ir_list){ MAX(list->rank - 1, 0), unknown });
    return EMIT(e, FILL, EMIT(e, CONCATENATION, as_vector(e, length), sizes),
                emit_scalar(e, list->dtype, 0));
}

static int32_t reserve(emitter *e, site *at)
{
    enum { ELEMENT_SHAPE, LENGTH };
    (void)e;
    return new_list(at, LENGTH, ELEMENT_SHAPE);
}

static int32_t empty_list(emitter *e, site *at)
{
    enum { ELEMENT_SHAPE };
    return new_list(at, VECTOR(e, 0), ELEMENT_SHAPE);
}

static int32_t stacked(emitter *e, site *at)
{
    (void)e, (void)at;
    return THE_LIST;
}

static int32_t length_of(emitter *e, site *at)
{
    (void)at;
    return EMIT(e, GATHER, emit_shape(e, THE_LIST), emit_scalar(e, PLAIT_I32, 0));
}

static int32_t element_shape_of(emitter *e, site *at)
{
    (void)at;
    return emit_sizes_from(e, THE_LIST, 1);
}

static int32_t read_elements(emitter *e, site *at)
{
    enum { INDICES = 1 };
    (void)at;
    return EMIT(e, GATHER, THE_LIST, INDICES);
}

/* The list, with its unknown sizes set to those of `elements`, and `more` elements of zeros. */
static int32_t with_room_for(emitter *e, int32_t list, int32_t elements, int32_t more)
{
    const int32_t unknown = EMIT_BY(e, EQUAL, emit_sizes_from(e, list, 1), 0);
    const int32_t after =
        EMIT(e, CONCATENATION, more,
             EMIT(e, SELECT_V2, unknown, emit_sizes_from(e, elements, 1), VECTOR(e, 0)));
    return EMIT(e, PAD, list, emit_pad_amounts(e, EMIT_BY(e, MUL, emit_shape(e, list), 0), after));
}

/* How many more elements the list needs in order to have the index. */
static int32_t lacking_for(emitter *e, int32_t list, int32_t index)
{
    return EMIT(e, RELU, EMIT(e, SUB, EMIT_BY(e, ADD, index, 1), emit_size(e, list, 0)));
}

static int32_t list_of_one(emitter *e, int32_t element)
{
    return EMIT(e, EXPAND_DIMS, element, VECTOR(e, 0));
}

/* An update would move inside an index that is outside, and take an element that is too small. So
 * the index looks up a table of one row, and the element is reshaped, either of which may fail. */
static int32_t set_item(emitter *e, site *at)
{
    enum { INDEX = 1, ITEM };
    const int32_t item = list_of_one(e, ITEM);
    const bool grows = attribute_number(at, "resize_if_index_out_of_bounds", 0) != 0;
    const int32_t list =
        with_room_for(e, THE_LIST, item, grows ? lacking_for(e, THE_LIST, INDEX) : VECTOR(e, 0));
    const int32_t sizes = emit_sizes_from(e, list, 1);
    const int32_t first_axis = EMIT(e, CONCATENATION, VECTOR(e, 1), EMIT_BY(e, MUL, sizes, 0));
    const int32_t checked = EMIT(e, GATHER, list_of_one(e, first_axis),
                                 EMIT(e, FLOOR_DIV, INDEX, emit_size(e, list, 0)));
    return EMIT(e, DYNAMIC_UPDATE_SLICE, list, RESHAPE_TO(e, item, VECTOR(e, 1), sizes),
                EMIT(e, MUL, checked, INDEX));
}

static int32_t push_back(emitter *e, site *at)
{
    enum { ITEM = 1 };
    (void)at;
    const int32_t item = list_of_one(e, ITEM);
    return EMIT(e, CONCATENATION, with_room_for(e, THE_LIST, item, VECTOR(e, 0)), item);
}

static int32_t first_elements(emitter *e, int32_t list, int32_t count)
{
    return EMIT(e, STRIDED_SLICE, list, VECTOR(e, 0), count, VECTOR(e, 1));
}

static int32_t pop_back(emitter *e, site *at)
{
    if (at->node->out.count > 1)
        at->out[1] = EMIT(e, GATHER, THE_LIST, EMIT_BY(e, SUB, length_of(e, at), 1));
    return first_elements(e, THE_LIST, VECTOR(e, -1));
}

static int32_t resize(emitter *e, site *at)
{
    enum { LENGTH = 1 };
    (void)at;
    const int32_t more = lacking_for(e, THE_LIST, EMIT_BY(e, SUB, LENGTH, 1));
    return first_elements(e, with_room_for(e, THE_LIST, THE_LIST, more), as_vector(e, LENGTH));
}

static int32_t scatter(emitter *e, int32_t list, int32_t elements, int32_t indices)
{
    const int32_t highest = EMIT_BY(e, MAXIMUM, EMIT(e, REDUCE_MAX, indices, VECTOR(e, 0)), -1);
    return EMIT(e, SCATTER_INTO, with_room_for(e, list, elements, lacking_for(e, list, highest)),
                RESHAPE_TO(e, indices, VECTOR(e, -1, 1)), elements);
}

static int32_t scatter_into_list(emitter *e, site *at)
{
    enum { ELEMENTS = 1, INDICES };
    (void)at;
    return scatter(e, THE_LIST, ELEMENTS, INDICES);
}

static int32_t scatter_into_new(emitter *e, site *at)
{
    enum { ELEMENTS, INDICES, ELEMENT_SHAPE, LENGTH };
    const int32_t length = at->in.count > LENGTH ? EMIT(e, RELU, LENGTH) : VECTOR(e, 0);
    return scatter(e, new_list(at, length, ELEMENT_SHAPE), ELEMENTS, INDICES);
}

static int32_t concatenated(emitter *e, site *at)
{
    const int32_t count = emit_size(e, THE_LIST, 0), each = emit_size(e, THE_LIST, 1);
    if (at->node->out.count > 1)
        at->out[1] = EMIT(e, FILL, count, each);
    return RESHAPE_TO(e, THE_LIST, EMIT(e, MUL, count, each), emit_sizes_from(e, THE_LIST, 2));
}

const rule tensor_list_rules[] = {
    { "TensorListReserve", reserve, 2 },
    { "EmptyTensorList", empty_list, 2 },
    { "TensorListFromTensor", stacked, 2 },
    { "TensorListStack", stacked, 2 },
    { "TensorListLength", length_of, 1 },
    { "TensorListElementShape", element_shape_of, 1 },
    { "TensorListGetItem", read_elements, 3 },
    { "TensorListGather", read_elements, 3 },
    { "TensorListSetItem", set_item, 3 },
    { "TensorListPushBack", push_back, 2 },
    { "TensorListPopBack", pop_back, 2 },
    { "TensorListResize", resize, 2 },
    { "TensorListScatterIntoExistingList", scatter_into_list, 3 },
    { "TensorListScatter", scatter_into_new, 3 },
    { "TensorListScatterV2", scatter_into_new, 4 },
    { "TensorListConcat", concatenated, 1 },
    { "TensorListConcatV2", concatenated, 3 },
    { NULL },
};
