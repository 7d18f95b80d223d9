/* Operators that map each element to one of the result. */
#include "common/fake_quant.h"
#include "common/formula.h"
#include "reference/math/kernels.h"

typedef int64_t (*integer_formula)(int64_t x);

static int64_t negative(int64_t x)
{
    return (int64_t)(0 - (uint64_t)x);
}

static int64_t absolute(int64_t x)
{
    return x < 0 ? negative(x) : x;
}

static int64_t sign(int64_t x)
{
    return (x > 0) - (x < 0);
}

static int64_t square(int64_t x)
{
    return (int64_t)((uint64_t)x * (uint64_t)x);
}

static int64_t relu(int64_t x)
{
    return MAX(x, 0);
}

/* For integers without scales, which wrap around and may be too wide for a double. */
static const integer_formula integer_formulas[PLAIT_OP_COUNT] = {
    [PLAIT_OP_NEG] = negative,  [PLAIT_OP_ABS] = absolute, [PLAIT_OP_SIGN] = sign,
    [PLAIT_OP_SQUARE] = square, [PLAIT_OP_RELU] = relu,
};

void ref_map_quantised(const ref_call *call)
{
    const plait_dtype from = call->node->in[0]->dtype, to = call->node->out[0]->dtype;
    const size_t count = plait_element_count(call->node->out[0]);
    for (size_t i = 0; i < count; i++) {
        const int32_t stored = (int32_t)ref_load_integer(from, call->in[0], i);
        ref_store_integer(to, call->out[0], i, formula_quantised(call->node, stored));
    }
}

static plait_status run_unary(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *x = call->node->in[0], *y = call->node->out[0];
    const formula real = formula_of(call->node->op);
    const integer_formula integer = integer_formulas[call->node->op];
    const size_t count = plait_element_count(y);
    if (dtype_is_float(x->dtype))
        for (size_t i = 0; i < count; i++)
            ref_store(y->dtype, call->out[0], i,
                      real(ref_load(x->dtype, call->in[0], i), call->attrs));
    else if (integer && !quant_is(x) && !quant_is(y))
        for (size_t i = 0; i < count; i++)
            ref_store_integer(y->dtype, call->out[0], i,
                              integer(ref_load_integer(x->dtype, call->in[0], i)));
    else
        ref_map_quantised(call);
    return PLAIT_OK;
}

static plait_status run_logical_not(const ref_call *call, plait_error *err)
{
    (void)err;
    const uint8_t *x = call->in[0];
    uint8_t *y = call->out[0];
    for (size_t i = 0, count = plait_element_count(call->node->out[0]); i < count; i++)
        y[i] = !x[i];
    return PLAIT_OK;
}

static plait_status run_fake_quant(const ref_call *call, plait_error *err)
{
    (void)err;
    const fake_quant q = fake_quant_of(call->attrs);
    const float inverse = 1 / q.step;
    const float *x = call->in[0];
    float *y = call->out[0];
    for (size_t i = 0, count = plait_element_count(call->node->out[0]); i < count; i++)
        y[i] = roundf((fminf(fmaxf(x[i], q.low), q.high) - q.low) * inverse) * q.step + q.low;
    return PLAIT_OK;
}

static plait_status run_bucketize(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *x = call->node->in[0];
    int32_t *y = call->out[0];
    for (size_t i = 0, count = plait_element_count(x); i < count; i++)
        y[i] = (int32_t)ref_upper_bound(PLAIT_F32, call->attrs->boundaries,
                                        call->attrs->boundary_count,
                                        ref_load(x->dtype, call->in[0], i));
    return PLAIT_OK;
}

const ref_kernel ref_unary = { .run = run_unary };
const ref_kernel ref_logical_not = { .run = run_logical_not };
const ref_kernel ref_fake_quant = { .run = run_fake_quant };
const ref_kernel ref_bucketize = { .run = run_bucketize };
