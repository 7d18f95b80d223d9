/* CropAndResize: each box is sampled on a grid, from the image that it names. */
#include "import/decompose/site.h"

enum { IMAGES, BOXES, WHICH_IMAGE, GRID_SIZE };
enum { VERTICAL, HORIZONTAL };

/* The samples along one axis, as [boxes, rows, 1] or [boxes, 1, columns]. */
typedef struct samples {
    int32_t inside, clamped;
} samples;

static int32_t box_edge(emitter *e, int32_t edge)
{
    return EMIT_WITH(e, GATHER, WITH(.axis = 1), BOXES, VECTOR(e, edge));
}

/* The operations are in TensorFlow's order, since rounding decides what is inside. A lone sample
 * lies in the middle. */
static samples samples_along(emitter *e, int32_t axis)
{
    const int32_t count = EMIT(e, GATHER, GRID_SIZE, VECTOR(e, axis));
    const int32_t gaps = emit_cast(e, EMIT_BY(e, SUB, count, 1), PLAIT_F32);
    const int32_t last =
        emit_cast(e, EMIT_BY(e, SUB, emit_size(e, IMAGES, 1 + axis), 1), PLAIT_F32);
    const int32_t from = box_edge(e, axis), to = box_edge(e, 2 + axis);
    const int32_t step = EMIT(e, DIV, EMIT(e, MUL, EMIT(e, SUB, to, from), last), gaps);
    const int32_t spread =
        EMIT(e, ADD, EMIT(e, MUL, from, last),
             EMIT(e, MUL, emit_cast(e, emit_count_to(e, count), PLAIT_F32), step));
    const int32_t middle = EMIT(e, MUL, EMIT_BY(e, MUL, EMIT(e, ADD, from, to), 0.5), last);
    const int32_t places =
        EMIT(e, EXPAND_DIMS, EMIT(e, SELECT_V2, EMIT_BY(e, GREATER, gaps, 0), spread, middle),
             VECTOR(e, axis == VERTICAL ? 2 : 1));
    const int32_t inside = EMIT(e, LOGICAL_AND, EMIT_BY(e, GREATER_EQUAL, places, 0),
                                EMIT(e, LESS_EQUAL, places, last));
    return (samples){ inside, EMIT(e, SELECT_V2, inside, places, emit_scalar(e, PLAIT_F32, 0)) };
}

/* The pixels at whole-numbered places, as [boxes, rows, columns, channels]. */
static int32_t pixels_at(emitter *e, int32_t rows, int32_t columns)
{
    const int32_t first_row =
        EMIT(e, MUL, RESHAPE_TO(e, WHICH_IMAGE, VECTOR(e, -1, 1, 1)), emit_size(e, IMAGES, 1));
    const int32_t row = EMIT(e, ADD, first_row, emit_cast(e, rows, PLAIT_I32));
    const int32_t pixel =
        EMIT(e, ADD, EMIT(e, MUL, row, emit_size(e, IMAGES, 2)), emit_cast(e, columns, PLAIT_I32));
    const int32_t table = RESHAPE_TO(e, IMAGES, VECTOR(e, -1), emit_size(e, IMAGES, 3));
    return emit_cast(e, EMIT(e, GATHER, table, pixel), PLAIT_F32);
}

static int32_t for_each_channel(emitter *e, int32_t x)
{
    return EMIT(e, EXPAND_DIMS, x, VECTOR(e, -1));
}

static int32_t blend(emitter *e, int32_t first, int32_t second, int32_t places)
{
    const int32_t share = for_each_channel(e, EMIT(e, SUB, places, EMIT(e, FLOOR, places)));
    return EMIT(e, ADD, first, EMIT(e, MUL, EMIT(e, SUB, second, first), share));
}

static int32_t blend_across(emitter *e, int32_t rows, int32_t columns)
{
    return blend(e, pixels_at(e, rows, EMIT(e, FLOOR, columns)),
                 pixels_at(e, rows, EMIT(e, CEIL, columns)), columns);
}

static int32_t nearest(emitter *e, int32_t places)
{
    return EMIT(e, FLOOR, EMIT_BY(e, ADD, places, 0.5));
}

int32_t crop_and_resize(emitter *e, site *at)
{
    const samples down = samples_along(e, VERTICAL), across = samples_along(e, HORIZONTAL);
    const int32_t y = down.clamped, x = across.clamped;
    const int32_t values = attribute_is(at, "method", "nearest")
                               ? pixels_at(e, nearest(e, y), nearest(e, x))
                               : blend(e, blend_across(e, EMIT(e, FLOOR, y), x),
                                       blend_across(e, EMIT(e, CEIL, y), x), y);
    const int32_t inside = for_each_channel(e, EMIT(e, LOGICAL_AND, down.inside, across.inside));
    return EMIT(e, SELECT_V2, inside, values,
                emit_scalar(e, PLAIT_F32, attribute_number(at, "extrapolation_value", 0)));
}
