/* Elementwise nodes, one at a time or from the text of a formula. */
#include "import/onnx/ops/layout.h"

#include "semantics/op_traits.h"

enum { MAX_OPERANDS = 3, MAX_NAME_BYTES = 24 };

/* The largest of the inputs that vary, and among those one that is stored otherwise than seen. */
static layout leading_layout(builder *b, values in)
{
    int32_t rank = 0;
    for (int32_t i = 0; i < in.count; i++)
        rank = MAX(rank, in.at[i]->rank);
    layout best = { all_axes(rank), false };
    size_t best_weight = 0;
    for (int32_t i = 0; i < in.count; i++) {
        if (in.at[i]->constant)
            continue;
        const layout own =
            in.at[i]->rank == rank ? layout_of(b, in.at[i]) : (layout){ all_axes(rank) };
        const size_t weight =
            plait_element_count(in.at[i]) + (own.one_row || !same_sizes(own.order, all_axes(rank)));
        if (weight > best_weight) {
            best = own;
            best_weight = weight;
        }
    }
    return best;
}

value mapped(builder *b, plait_op op, const plait_attrs *attrs, value like, values in)
{
    const layout form = leading_layout(b, in);
    if (!form.one_row && same_sizes(form.order, all_axes(form.order.count)))
        return add_node(b, op, attrs, like, in);
    value stored[MAX_OPERANDS];
    for (int32_t i = 0; i < in.count; i++)
        stored[i] = in.at[i]->rank ? as_stored(b, &form, in.at[i]) : in.at[i];
    return as_seen(b, &form, add_node(b, op, attrs, like, (values){ in.count, stored }));
}

value cast(builder *b, value x, plait_dtype dtype)
{
    return x->dtype == dtype ? x : mapped(b, PLAIT_OP_CAST, NULL, TYPED(dtype), VALUES(x));
}

/* plait has no arithmetic on uint64. int64's has the same bits, once an order is allowed for. */
static value applied_to_uint64(builder *b, plait_op op, value left, value right)
{
    implemented(b, op != PLAIT_OP_DIV && op != PLAIT_OP_FLOOR_MOD && op != PLAIT_OP_POW,
                "this arithmetic on uint64");
    value top = scalar(b, PLAIT_I64, -INFINITY), operands[] = { left, right };
    const bool compares = op_traits_of(op).form == OP_COMPARISON;
    const bool orders = compares || op == PLAIT_OP_MAXIMUM || op == PLAIT_OP_MINIMUM;
    for (int i = 0; i < 2; i++) {
        operands[i] = mapped(b, PLAIT_OP_BITCAST, NULL, top, VALUES(operands[i]));
        operands[i] = orders ? APPLY(b, BITWISE_XOR, operands[i], top) : operands[i];
    }
    value result = applied(b, op, (values){ 2, operands });
    if (op == PLAIT_OP_RIGHT_SHIFT)
        result = FORMULA(b, "y, n, top: bit_and(y, -1 - shift_right(top, n) * 2)", result,
                         operands[1], top);
    if (compares)
        return result;
    return mapped(b, PLAIT_OP_BITCAST, NULL, left,
                  VALUES(orders ? APPLY(b, BITWISE_XOR, result, top) : result));
}

value applied(builder *b, plait_op op, values in)
{
    if (in.count == 2 && in.at[0]->dtype == PLAIT_U64 && in.at[1]->dtype == PLAIT_U64)
        return applied_to_uint64(b, op, in.at[0], in.at[1]);
    value like = op_traits_of(op).form == OP_COMPARISON ? TYPED(PLAIT_BOOL) : in.at[in.count - 1];
    return mapped(b, op, NULL, like, in);
}

/* A tensor, or a number that has no type yet. */
typedef struct term {
    value tensor;
    double amount;
} term;

typedef struct parser {
    builder *builder;
    const char *names, *at;
    const term *arguments;
} parser;

/* Each is an operator, or a formula. */
static const struct function {
    char name[12];
    uint16_t op;
    const char *formula;
} functions[] = {
    { "abs", PLAIT_OP_ABS },
    { "atan2", PLAIT_OP_ATAN2 },
    { "bit_and", PLAIT_OP_BITWISE_AND },
    { "ceil", PLAIT_OP_CEIL },
    { "clamp_0_1", PLAIT_OP_RELU_0_TO_1 },
    { "cos", PLAIT_OP_COS },
    { "exp", PLAIT_OP_EXP },
    { "floor", PLAIT_OP_FLOOR },
    { "log", PLAIT_OP_LOG },
    { "max", PLAIT_OP_MAXIMUM },
    { "min", PLAIT_OP_MINIMUM },
    { "mod", PLAIT_OP_FLOOR_MOD },
    { "pow", PLAIT_OP_POW },
    { "round", PLAIT_OP_ROUND },
    { "rsqrt", PLAIT_OP_RSQRT },
    { "shift_left", PLAIT_OP_LEFT_SHIFT },
    { "shift_right", PLAIT_OP_RIGHT_SHIFT },
    { "sigmoid", PLAIT_OP_LOGISTIC },
    { "sign", PLAIT_OP_SIGN },
    { "sin", PLAIT_OP_SIN },
    { "sqrt", PLAIT_OP_SQRT },
    { "square", PLAIT_OP_SQUARE },
    { "tanh", PLAIT_OP_TANH },
    { "where", PLAIT_OP_SELECT_V2 },
    { "cosh", .formula = "x: (exp(x) + exp(-x)) * 0.5" },
    { "softplus", .formula = "x: max(x, 0) + log1p(exp(-abs(x)))" },
    /* These two keep their precision near 0. The quotient makes up for the rounding of 1 + x. */
    { "log1p", .formula = "x: log_of_sum(x, 1 + x)" },
    { "log_of_sum", .formula = "x, u: where(u == 1 | u == inf, x, log(u) * (x / (u - 1)))" },
    { "expm1", .formula = "x: where(abs(x) < 0.5, 2 * odds(tanh(x * 0.5)), exp(x) - 1)" },
    { "odds", .formula = "t: t / (1 - t)" },
};

/* Where one sign begins another, the longer comes first. */
static const struct infix {
    char sign[3];
    uint8_t precedence;
    uint16_t op;
} infixes[] = {
    { "|", 1, PLAIT_OP_LOGICAL_OR },  { "&", 2, PLAIT_OP_LOGICAL_AND },
    { "==", 3, PLAIT_OP_EQUAL },      { "!=", 3, PLAIT_OP_NOT_EQUAL },
    { "<=", 3, PLAIT_OP_LESS_EQUAL }, { ">=", 3, PLAIT_OP_GREATER_EQUAL },
    { "<", 3, PLAIT_OP_LESS },        { ">", 3, PLAIT_OP_GREATER },
    { "+", 4, PLAIT_OP_ADD },         { "-", 4, PLAIT_OP_SUB },
    { "*", 5, PLAIT_OP_MUL },         { "/", 5, PLAIT_OP_DIV },
};

static bool take(parser *self, const char *sign)
{
    while (*self->at == ' ')
        self->at++;
    const bool found = *self->at == *sign && (!sign[1] || self->at[1] == sign[1]);
    self->at += found ? strlen(sign) : 0;
    return found;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static const char *read_name(const char *at, char *name)
{
    for (; (*at >= 'a' && *at <= 'z') || is_digit(*at) || *at == '_'; at++)
        *name++ = *at;
    *name = '\0';
    return at;
}

/* strtod would follow the caller's locale. */
static double read_number(parser *self)
{
    double digits = 0, divisor = 1;
    for (bool in_fraction = false; is_digit(*self->at) || *self->at == '.'; self->at++) {
        if (*self->at == '.') {
            in_fraction = true;
            continue;
        }
        digits = digits * 10 + (*self->at - '0');
        divisor *= in_fraction ? 10 : 1;
    }
    return digits / divisor;
}

/* At least one operand, other than a condition, is a tensor. */
static term combine(const parser *self, plait_op op, const term *operands, int32_t count)
{
    plait_dtype dtype = PLAIT_F32;
    for (int32_t i = op == PLAIT_OP_SELECT_V2; i < count; i++)
        dtype = operands[i].tensor ? operands[i].tensor->dtype : dtype;
    value in[MAX_OPERANDS];
    for (int32_t i = 0; i < count; i++)
        in[i] = operands[i].tensor ? operands[i].tensor
                                   : scalar(self->builder, dtype, operands[i].amount);
    return (term){ applied(self->builder, op, (values){ count, in }) };
}

static term parse(parser *self, int lowest_precedence);

static term evaluate(builder *b, const char *text, const term *arguments)
{
    return parse(&(parser){ b, text, strchr(text, ':') + 1, arguments }, 0);
}

static term parse_call(parser *self, const char *name)
{
    term operands[MAX_OPERANDS];
    int32_t count = 0;
    do
        operands[count++] = parse(self, 0);
    while (take(self, ","));
    (void)take(self, ")");
    const struct function *called = functions;
    while (strcmp(called->name, name) != 0)
        called++;
    return called->formula ? evaluate(self->builder, called->formula, operands)
                           : combine(self, (plait_op)called->op, operands, count);
}

static term argument(const parser *self, const char *name)
{
    char each[MAX_NAME_BYTES];
    const term *found = self->arguments;
    for (const char *at = read_name(self->names, each); strcmp(each, name) != 0; found++)
        at = read_name(at + strlen(", "), each);
    return *found;
}

static term parse_operand(parser *self)
{
    char name[MAX_NAME_BYTES];
    if (take(self, "-")) {
        const term operand = parse_operand(self);
        return operand.tensor ? combine(self, PLAIT_OP_NEG, &operand, 1)
                              : (term){ NULL, -operand.amount };
    }
    if (take(self, "(")) {
        const term inner = parse(self, 0);
        (void)take(self, ")");
        return inner;
    }
    if (take(self, "{")) {
        self->at = read_name(self->at, name);
        const term otherwise = parse_operand(self);
        (void)take(self, "}");
        return (term){ NULL, real_attribute(self->builder, name, (float)otherwise.amount) };
    }
    if (is_digit(*self->at))
        return (term){ NULL, read_number(self) };
    self->at = read_name(self->at, name);
    if (take(self, "("))
        return parse_call(self, name);
    if (strcmp(name, "inf") == 0)
        return (term){ NULL, INFINITY };
    return argument(self, name);
}

static term parse(parser *self, int lowest_precedence)
{
    term left = parse_operand(self);
    for (;;) {
        const struct infix *next = infixes, *end = infixes + COUNT_OF(infixes);
        while (next < end && (next->precedence < lowest_precedence || !take(self, next->sign)))
            next++;
        if (next == end)
            return left;
        const term right = parse(self, next->precedence + 1);
        left = combine(self, (plait_op)next->op, (term[]){ left, right }, 2);
    }
}

value formula(builder *b, const char *text, values arguments)
{
    term terms[PLAIT_MAX_RANK];
    for (int32_t i = 0; i < arguments.count; i++)
        terms[i] = (term){ arguments.at[i] };
    return evaluate(b, text, terms).tensor;
}
