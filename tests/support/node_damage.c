#include "support/node_damage.h"

#include "base/arena.h"
#include "base/number.h"

#include <stdlib.h>

#ifndef DAMAGED_COPIES
#define DAMAGED_COPIES 24
#endif

typedef struct damage {
    arena pool;
    unsigned seed;
    node_case row;
} damage;

static size_t below(damage *d, size_t limit)
{
    return (size_t)rand_r(&d->seed) % limit;
}

static int64_t awkward_integer(damage *d)
{
    static const int64_t values[] = { 0,  0,     1,         1,         2,         3,
                                      4,  9,     64,        -1,        -1,        -2,
                                      -9, 65536, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN };
    return values[below(d, COUNT_OF(values))];
}

static float awkward_float(damage *d)
{
    static const float values[] = {
        0, -1, 1e-45F, 1e-30F, 3e38F, -3e38F, INFINITY, -INFINITY, NAN
    };
    return values[below(d, COUNT_OF(values))];
}

static void *copy_of(damage *d, const void *data, size_t bytes)
{
    void *copy = arena_copy(&d->pool, data, bytes, 1);
    ck_assert_ptr_nonnull(copy);
    return copy;
}

static plait_tensor *own_tensor(damage *d, case_operand *operand)
{
    plait_tensor *tensor = copy_of(d, operand->tensor, sizeof *tensor);
    operand->tensor = tensor;
    return tensor;
}

static case_operand *any_of(damage *d, case_operand *operands, size_t room)
{
    size_t count = 1;
    while (count < room && operands[count].tensor)
        count++;
    return &operands[below(d, count)];
}

/* Repeats the operand's old bytes until they fill its new type and shape. */
static void refill(damage *d, case_operand *operand)
{
    const size_t bytes = plait_tensor_bytes(operand->tensor);
    uint8_t *data = arena_alloc(&d->pool, bytes, 1);
    ck_assert_ptr_nonnull(data);
    for (size_t i = 0; i < bytes && operand->bytes; i++)
        data[i] = ((const uint8_t *)operand->data)[i % operand->bytes];
    operand->data = data;
    operand->bytes = bytes;
}

static void damage_value(damage *d)
{
    case_operand *operand = any_of(d, d->row.in, COUNT_OF(d->row.in));
    const plait_dtype dtype = operand->tensor->dtype;
    const size_t width = plait_dtype_bytes(dtype, 1);
    if (dtype == PLAIT_STRING || operand->bytes < width)
        return;
    char *data = copy_of(d, operand->data, operand->bytes);
    const int64_t integer = awkward_integer(d);
    const float real = awkward_float(d);
    memcpy(data + below(d, operand->bytes / width) * width,
           dtype == PLAIT_F32 ? (const void *)&real : &integer, MIN(width, sizeof integer));
    operand->data = data;
}

static void damage_shape(damage *d)
{
    case_operand *operand = any_of(d, d->row.in, COUNT_OF(d->row.in));
    plait_tensor *tensor = own_tensor(d, operand);
    const int32_t old_rank = tensor->rank;
    if (!old_rank || !below(d, 3))
        tensor->rank = (int32_t)below(d, PLAIT_MAX_RANK + 1);
    else
        tensor->dim[below(d, old_rank)] = (int32_t)below(d, 5);
    for (int axis = old_rank; axis < tensor->rank; axis++)
        tensor->dim[axis] = 1;
    refill(d, operand);
}

/* Strings are left alone: other bytes would be wild pointers, which no file can hold. */
static void retype(damage *d, case_operand *operands, size_t room, plait_dtype from, plait_dtype to)
{
    for (size_t i = 0; i < room && from != PLAIT_STRING && to != PLAIT_STRING; i++)
        if (operands[i].tensor && operands[i].tensor->dtype == from) {
            own_tensor(d, &operands[i])->dtype = to;
            refill(d, &operands[i]);
        }
}

static case_operand *any_operand(damage *d)
{
    return below(d, 3) ? any_of(d, d->row.in, COUNT_OF(d->row.in))
                       : any_of(d, d->row.out, COUNT_OF(d->row.out));
}

/* Changing every operand of one type gets past the rules that types must match. */
static void damage_type(damage *d)
{
    case_operand *operand = any_operand(d);
    const plait_dtype from = operand->tensor->dtype, to = (plait_dtype)below(d, PLAIT_DTYPE_COUNT);
    retype(d, operand, 1, from, to);
    if (below(d, 3)) {
        retype(d, d->row.in, COUNT_OF(d->row.in), from, to);
        retype(d, d->row.out, COUNT_OF(d->row.out), from, to);
    }
}

static void damage_scale(damage *d)
{
    const float scale = awkward_float(d);
    const int32_t zero = (int32_t)awkward_integer(d);
    own_tensor(d, any_operand(d))->quant =
        (plait_quant){ .count = below(d, 2),
                       .scale = copy_of(d, &scale, sizeof scale),
                       .zero_point = copy_of(d, &zero, sizeof zero) };
}

static void damage_attribute(damage *d)
{
    plait_attrs *a = &d->row.attrs;
    int32_t *const fields[] = { &a->axis,          &a->batch_dims,    &a->block_size,
                                &a->mode,          &a->begin_mask,    &a->end_mask,
                                &a->ellipsis_mask, &a->new_axis_mask, &a->shrink_axis_mask,
                                &a->dim_count,     &a->dims[0],       &a->bits };
    *fields[below(d, COUNT_OF(fields))] = (int32_t)awkward_integer(d);
}

static void run_damaged(damage *d)
{
    static void (*const kinds[])(damage *) = { damage_value,    damage_value, damage_shape,
                                               damage_shape,    damage_type,  damage_scale,
                                               damage_attribute };
    for (size_t blows = 1 + below(d, 3); blows > 0; blows--)
        kinds[below(d, COUNT_OF(kinds))](d);
    plait_session *session;
    plait_error err = { 0 };
    const plait_status status =
        run_node_case(&d->row, "backends=reference max_memory=1M", &session, &err);
    ck_assert_msg(status == PLAIT_OK || (err.status == status && *err.message),
                  "%s: a damaged copy failed without a reason", d->row.why);
    plait_session_free(session);
}

void assert_damage_is_survived(const node_case *row, unsigned seed)
{
    damage d = { .seed = seed };
    for (int copy = 0; copy < DAMAGED_COPIES; copy++) {
        d.row = *row;
        run_damaged(&d);
        arena_release(&d.pool);
    }
}
