/* Malformed graphs are refused, with the cause. */
#include "tests/core/mock/probe.h"

#include <math.h>

#define VECTOR TENSOR(PLAIT_F32, .name = "x", SHAPE(4))

static void written_twice(plait_graph *g)
{
    const int32_t x = plait_graph_input(g, VECTOR), y = OP(g, NEG, x);
    NODE(g, ABS, NULL, OF(x), OF(y));
}

static void writes_input(plait_graph *g)
{
    const int32_t x = plait_graph_input(g, VECTOR);
    NODE(g, ABS, NULL, OF(x), OF(x));
}

static void writes_constant(plait_graph *g)
{
    const int32_t x = plait_graph_input(g, VECTOR);
    NODE(g, ABS, NULL, OF(x), OF(noise(g, VECTOR)));
}

static void never_written(plait_graph *g)
{
    plait_graph_output(g, OP(g, NEG, plait_graph_tensor(g, VECTOR)));
}

static void cycle(plait_graph *g)
{
    const int32_t x = plait_graph_tensor(g, VECTOR), y = OP(g, NEG, x);
    NODE(g, ABS, NULL, OF(y), OF(x));
}

static void stray_index(plait_graph *g)
{
    (void)OP(g, NEG, 99);
}

static void stray_output(plait_graph *g)
{
    plait_graph_output(g, 99);
}

static void stray_subgraph(plait_graph *g)
{
    NODE(g, CALL_ONCE, ATTRS(.subgraph = { 7 }), NONE, NONE);
}

static void recursive(plait_graph *g)
{
    NODE(g, CALL, ATTRS(.subgraph = { 1 }), NONE, NONE);
    (void)plait_graph_subgraph(g);
    NODE(g, CALL, ATTRS(.subgraph = { 0 }), NONE, NONE);
}

static void call_chain(plait_graph *g, int32_t depth, int calls_each)
{
    for (int32_t level = 1; level <= depth; level++) {
        for (int i = 0; i < calls_each; i++)
            NODE(g, CALL, ATTRS(.subgraph = { level }), NONE, NONE);
        (void)plait_graph_subgraph(g);
    }
}

static void deep(plait_graph *g)
{
    call_chain(g, 4, 1);
}

static void explosive(plait_graph *g)
{
    call_chain(g, 12, 8);
}

static void mistyped_call(plait_graph *g)
{
    NODE(g, CALL, ATTRS(.subgraph = { 1 }), OF(integer(g, 1)), NONE);
    (void)plait_graph_subgraph(g);
    (void)plait_graph_input(g, VECTOR);
}

static void resource_as_number(plait_graph *g)
{
    const int32_t handle = plait_graph_tensor(g, TENSOR(PLAIT_RESOURCE));
    NODE(g, VAR_HANDLE, NULL, NONE, OF(handle));
    (void)OP(g, NEG, handle);
}

static void forged_resource(plait_graph *g)
{
    plait_graph_output(
        g, OP(g, READ_VARIABLE, plait_graph_constant(g, TENSOR(PLAIT_RESOURCE), &(int32_t){ 5 })));
}

static void nan_scale(plait_graph *g)
{
    (void)plait_graph_input(g, TENSOR(PLAIT_I8, QUANT(NAN, 0)));
}

/* Dividing by it would swap the ends of the type's range. */
static void minus_zero_scale(plait_graph *g)
{
    (void)plait_graph_input(g, TENSOR(PLAIT_I8, QUANT(-0.0F, 0)));
}

static void wild_zero_point(plait_graph *g)
{
    (void)plait_graph_input(g, TENSOR(PLAIT_I8, QUANT(1, 200)));
}

static void too_few_scales(plait_graph *g)
{
    (void)plait_graph_constant(g, TENSOR(PLAIT_I8, SHAPE(3), .quant = { 2, (float[]){ 1, 1 } }),
                               "abc");
}

static void too_large(plait_graph *g)
{
    (void)plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(65536, 32768)));
}

static void too_many_axes(plait_graph *g)
{
    (void)plait_graph_input(g, TENSOR(PLAIT_F32, .rank = 9));
}

static void unknown_code(plait_graph *g)
{
    plait_graph_node(g, (plait_op)200, NULL, NONE, NONE);
}

static void mismatched_shapes(plait_graph *g)
{
    const int32_t x = plait_graph_input(g, VECTOR);
    plait_graph_output(g, APPLY(g, PLAIT_OP_ADD, NULL, TENSOR(PLAIT_F32, .name = "sum"), x,
                                noise(g, TENSOR(PLAIT_F32, SHAPE(3)))));
}

static void huge_result(plait_graph *g)
{
    plait_graph_output(g, OP(g, TILE, plait_graph_input(g, VECTOR), INTEGERS(g, 1 << 28)));
}

static const struct fault {
    void (*build)(plait_graph *g);
    const char *settings;
    plait_status status;
    const char *words;
} faults[] = {
    { written_twice, "", PLAIT_BAD_MODEL, "written twice" },
    { writes_input, "", PLAIT_BAD_MODEL, "('x') is written twice" },
    { writes_constant, "", PLAIT_BAD_MODEL, "writes to the constant" },
    { never_written, "", PLAIT_BAD_MODEL, "('x') is never written" },
    { cycle, "", PLAIT_BAD_MODEL, "cycle" },
    { stray_index, "", PLAIT_BAD_MODEL, "operator 0 (NEG): input 0 is tensor 99" },
    { stray_output, "", PLAIT_BAD_MODEL, "output 0 is tensor 99" },
    { stray_subgraph, "", PLAIT_BAD_MODEL, "calls subgraph 7" },
    { recursive, "", PLAIT_BAD_MODEL, "recursive" },
    { deep, "max_nesting=3", PLAIT_OVER_LIMIT, "max_nesting" },
    { deep, "max_nodes=3", PLAIT_OVER_LIMIT, "max_nodes" },
    { explosive, "max_nodes=1000", PLAIT_OVER_LIMIT, "calls inlined" },
    { mistyped_call, "", PLAIT_BAD_MODEL, "input 0 of its subgraph is float32, not int32" },
    { resource_as_number, "", PLAIT_BAD_MODEL, "must not be a resource" },
    { forged_resource, "", PLAIT_BAD_MODEL, "is not a variable" },
    { nan_scale, "", PLAIT_BAD_MODEL, "not finite" },
    { minus_zero_scale, "", PLAIT_BAD_MODEL, "negative" },
    { wild_zero_point, "", PLAIT_BAD_MODEL, "zero point 200" },
    { too_few_scales, "", PLAIT_BAD_MODEL, "has 2 scales" },
    { too_large, "", PLAIT_BAD_MODEL, "2^31" },
    { too_many_axes, "", PLAIT_BAD_MODEL, "rank is 9" },
    { unknown_code, "", PLAIT_BAD_ARGUMENT, "unknown code 200" },
    { mismatched_shapes, "", PLAIT_BAD_MODEL, "operator 0 (ADD, giving 'sum')" },
    { huge_result, "backends=reference max_memory=1000000", PLAIT_OVER_LIMIT, "max_memory" },
};

START_TEST(fault_is_named)
{
    plait_graph *g = plait_graph_new();
    faults[_i].build(g);
    ASSERT_FAILS(try_prepare(g, faults[_i].settings, &err), faults[_i].status, faults[_i].words);
}
END_TEST

START_TEST(nesting_up_to_the_limit_passes)
{
    plait_graph *g = plait_graph_new();
    deep(g);
    ASSERT_OK(try_prepare(g, "max_nesting=4", &err));
}
END_TEST

START_TEST(missing_operators_are_listed_at_once)
{
    plait_graph *g = plait_graph_new();
    int32_t x = plait_graph_input(g, VECTOR);
    x = APPLY(g, PLAIT_OP_CUSTOM, ATTRS(.name = "Alpha"), VECTOR, x);
    x = APPLY(g, PLAIT_OP_CUSTOM, ATTRS(.name = "Alpha"), VECTOR, x);
    (void)APPLY(g, PLAIT_OP_CUSTOM, ATTRS(.name = "Unused"), VECTOR, x);
    plait_graph_output(g, x);
    NODE(g, CALL_ONCE, ATTRS(.subgraph = { 1 }), NONE, NONE);
    (void)plait_graph_subgraph(g);
    NODE(g, CUSTOM, ATTRS(.name = "Beta"), NONE, NONE);
    ASSERT_FAILS(try_prepare(g, "", &err), PLAIT_UNSUPPORTED,
                 "no backend can run Beta, Alpha\n  Beta, operator 0 of subgraph 1");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("runtime_verify");
    ADD_TABLE_TEST(suite, fault_is_named, faults);
    ADD_TEST(suite, nesting_up_to_the_limit_passes);
    ADD_TEST(suite, missing_operators_are_listed_at_once);
    return suite;
}
