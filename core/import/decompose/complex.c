/* Arithmetic on complex numbers, as arithmetic on their parts. */
#include "import/decompose/site.h"

static plait_dtype part_type(const emitter *e, int32_t z)
{
    return emit_dtype(e, z) == PLAIT_C128 ? PLAIT_F64 : PLAIT_F32;
}

int32_t complex_of(emitter *e, int32_t real, int32_t imaginary)
{
    const int32_t shape = EMIT(e, BROADCAST_ARGS, emit_shape(e, real), emit_shape(e, imaginary));
    const int32_t pairs = EMIT_WITH(e, PACK, WITH(.axis = -1), EMIT(e, BROADCAST_TO, real, shape),
                                    EMIT(e, BROADCAST_TO, imaginary, shape));
    return emit_typed(e, PLAIT_OP_BITCAST, NULL,
                      emit_dtype(e, real) == PLAIT_F64 ? PLAIT_C128 : PLAIT_C64, LIST(pairs));
}

int32_t complex_real(emitter *e, int32_t z)
{
    return emit_typed(e, PLAIT_OP_REAL, NULL, part_type(e, z), LIST(z));
}

int32_t complex_imaginary(emitter *e, int32_t z)
{
    return emit_typed(e, PLAIT_OP_IMAG, NULL, part_type(e, z), LIST(z));
}

int32_t complex_conjugate(emitter *e, int32_t z)
{
    if (!dtype_is_complex(emit_dtype(e, z)))
        return z;
    return complex_of(e, complex_real(e, z), EMIT(e, NEG, complex_imaginary(e, z)));
}

/* The operator of the real parts and of the imaginary ones. Inputs that are not complex are axes.
 */
static int32_t linear(emitter *e, plait_op op, const plait_attrs *attrs, ir_list in)
{
    const ir_list real = emit_copy_list(e, in), imaginary = emit_copy_list(e, in);
    for (int32_t i = 0; i < imaginary.count; i++) {
        if (!dtype_is_complex(emit_dtype(e, in.at[i])))
            continue;
        real.at[i] = complex_real(e, in.at[i]);
        imaginary.at[i] = complex_imaginary(e, in.at[i]);
    }
    return complex_of(e, emit_op(e, op, attrs, real), emit_op(e, op, attrs, imaginary));
}

static int32_t product(emitter *e, plait_op op, const plait_attrs *attrs, int32_t x, int32_t y)
{
    if (op == PLAIT_OP_MUL && emit_dtype(e, x) == PLAIT_C64)
        return EMIT(e, MUL, x, y);
    const int32_t a = complex_real(e, x), b = complex_imaginary(e, x);
    const int32_t c = complex_real(e, y), d = complex_imaginary(e, y);
    const int32_t ac = emit_arithmetic(e, op, attrs, LIST(a, c));
    const int32_t bd = emit_arithmetic(e, op, attrs, LIST(b, d));
    const int32_t ad = emit_arithmetic(e, op, attrs, LIST(a, d));
    const int32_t bc = emit_arithmetic(e, op, attrs, LIST(b, c));
    return complex_of(e, EMIT(e, SUB, ac, bd), EMIT(e, ADD, ad, bc));
}

/* The divisor is first brought to a magnitude of 1, so that no square overflows. */
static int32_t quotient(emitter *e, int32_t x, int32_t y)
{
    const int32_t size = emit_typed(e, PLAIT_OP_COMPLEX_ABS, NULL, part_type(e, y), LIST(y));
    const int32_t turn = complex_conjugate(e, linear(e, PLAIT_OP_DIV, NULL, LIST(y, size)));
    return linear(e, PLAIT_OP_DIV, NULL, LIST(product(e, PLAIT_OP_MUL, NULL, x, turn), size));
}

static int32_t exponential(emitter *e, int32_t z)
{
    const int32_t size = EMIT(e, EXP, complex_real(e, z)), angle = complex_imaginary(e, z);
    return complex_of(e, EMIT(e, MUL, size, EMIT(e, COS, angle)),
                      EMIT(e, MUL, size, EMIT(e, SIN, angle)));
}

static int32_t swap_last_axes(emitter *e, int32_t x)
{
    const int32_t rank = emit_typed(e, PLAIT_OP_RANK, NULL, PLAIT_I32, LIST(x));
    return EMIT(e, TRANSPOSE, x,
                EMIT(e, CONCATENATION, emit_count_to(e, EMIT_BY(e, SUB, rank, 2)),
                     EMIT(e, SUB, rank, VECTOR(e, 1, 2))));
}

/* For the types that BATCH_MATMUL lacks: [.., M, K, 1] times [.., 1, K, N], summed over K. */
static int32_t sums_of_products(emitter *e, const plait_attrs *attrs, int32_t x, int32_t y)
{
    x = EMIT(e, EXPAND_DIMS, attrs->adjoint_x ? swap_last_axes(e, x) : x, VECTOR(e, -1));
    y = EMIT(e, EXPAND_DIMS, attrs->adjoint_y ? swap_last_axes(e, y) : y, VECTOR(e, -3));
    return EMIT(e, SUM, EMIT(e, MUL, x, y), VECTOR(e, -2));
}

int32_t emit_arithmetic(emitter *e, plait_op op, const plait_attrs *attrs, ir_list in)
{
    const int32_t first = in.at[0], last = in.at[in.count - 1];
    const plait_dtype dtype = emit_dtype(e, first);
    if (op == PLAIT_OP_BATCH_MATMUL && (dtype == PLAIT_F64 || dtype_is_integer(dtype)))
        return sums_of_products(e, attrs, first, last);
    if (!dtype_is_complex(dtype))
        return emit_op(e, op, attrs, in);
    switch (op) {
    case PLAIT_OP_ADD:
    case PLAIT_OP_ADD_N:
    case PLAIT_OP_SUB:
    case PLAIT_OP_NEG:
    case PLAIT_OP_SUM:
    case PLAIT_OP_MEAN:
    case PLAIT_OP_CUMSUM:
        return linear(e, op, attrs, in);
    case PLAIT_OP_MUL:
    case PLAIT_OP_SQUARE:
        return product(e, PLAIT_OP_MUL, NULL, first, last);
    case PLAIT_OP_BATCH_MATMUL:
        return product(e, op, attrs, first, last);
    case PLAIT_OP_DIV:
        return quotient(e, first, last);
    case PLAIT_OP_EXP:
        return exponential(e, first);
    default:
        return emit_op(e, op, attrs, in);
    }
}
