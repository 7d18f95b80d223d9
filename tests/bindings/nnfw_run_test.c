/* Results through onert's interface: shapes, buffers, conversions, signatures and custom operators.
 */
#include "tests/bindings/nnfw_models.h"

#define EXPECT(array, type, ...) \
    ck_assert_mem_eq(array, ((type[]){ __VA_ARGS__ }), sizeof((type[]){ __VA_ARGS__ }))
#define SHAPE(...) \
    (&(nnfw_tensorinfo){ .rank = FLAT_COUNT(int32_t, __VA_ARGS__), .dims = { __VA_ARGS__ } })

static nnfw_tensorinfo info;

START_TEST(open_dimensions_follow_the_input)
{
    float x[6] = { 1, 2, 3, 4, 5, 6 }, y[6], small[4];
    nnfw_session *session = loaded(negation_model());
    OK(nnfw_input_tensorinfo(session, 0, &info));
    EXPECT(info.dims, int32_t, -1, 2);
    OK(nnfw_set_input_tensorinfo(session, 0, SHAPE(2, 2)));
    OK(nnfw_set_config(session, "NUM_THREADS", "1")); /* The model reopens, and keeps the shape. */
    OK(nnfw_prepare(session));
    OK(nnfw_output_tensorinfo(session, 0, &info));
    EXPECT(info.dims, int32_t, 2, 2);
    SET_BUFFERS(session, x, small);
    OK(nnfw_run(session));
    EXPECT(small, float, -1, -2, -3, -4);

    OK(nnfw_set_input_tensorinfo(session, 0, SHAPE(3, 2)));
    ASSERT_STATUS(nnfw_run(session), INSUFFICIENT_OUTPUT_SIZE);
    SET_BUFFERS(session, x, y);
    OK(nnfw_run_async(session));
    OK(nnfw_await(session));
    EXPECT(y, float, -1, -2, -3, -4, -5, -6);
    OK(nnfw_set_input_tensorinfo(session, 0, SHAPE(4, 2)));
    ASSERT_STATUS(nnfw_run(session), ERROR);
    ASSERT_CONTAINS(last_message(session), "input 0 takes 32 bytes");
    OK(nnfw_close_session(session));
}
END_TEST

START_TEST(buffers_serve_later_runs)
{
    float x[2] = { 1, 2 }, y[2];
    nnfw_session *session = prepared(negation_model());
    OK(nnfw_set_input(session, 0, NNFW_TYPE_TENSOR_FLOAT32, x, sizeof x));
    ASSERT_STATUS(nnfw_run(session), ERROR);
    ASSERT_CONTAINS(last_message(session), "output 0 has no buffer");
    SET_BUFFERS(session, x, y);
    OK(nnfw_run(session));
    x[0] = 7;
    OK(nnfw_run(session));
    EXPECT(y, float, -7, -2);
    OK(nnfw_close_session(session));
}
END_TEST

START_TEST(a_shape_from_data_may_not_fit)
{
    bool x[3] = { false, true, true };
    int64_t y[2];
    nnfw_session *session = prepared(where_model());
    SET_BUFFERS(session, x, y);
    OK(nnfw_run(session));
    EXPECT(y, int64_t, 1, 2);
    x[0] = true;
    ASSERT_STATUS(nnfw_run(session), INSUFFICIENT_OUTPUT_SIZE);
    OK(nnfw_output_tensorinfo(session, 0, &info));
    EXPECT(info.dims, int32_t, 3, 1);
    x[1] = false;
    OK(nnfw_run(session));
    EXPECT(y, int64_t, 0, 2);
    OK(nnfw_close_session(session));
}
END_TEST

static const struct conversion {
    const char *why;
    bool float_in, first_in, float_out, first_out;
    float result[6]; /* Real values, whatever the type. */
} conversions[] = {
    { "as the model has them", false, false, false, false, { 1, 0, 3, 4, 5, 6 } },
    { "floats at both ends", true, false, true, false, { 1, 0, 3, 4, 5, 6 } },
    { "channels first in", false, true, false, false, { 1, 4, 0, 5, 3, 6 } },
    { "channels first out", false, false, false, true, { 1, 3, 5, 0, 4, 6 } },
    { "both changes in", true, true, false, false, { 1, 4, 0, 5, 3, 6 } },
    { "both changes out", false, false, true, true, { 1, 3, 5, 0, 4, 6 } },
};

static nnfw_session *converting(const struct conversion *row)
{
    nnfw_session *session = loaded(quantised_model());
    if (row->float_in)
        OK(nnfw_set_input_type(session, 0, NNFW_TYPE_TENSOR_FLOAT32));
    if (row->float_out)
        OK(nnfw_set_output_type(session, 0, NNFW_TYPE_TENSOR_FLOAT32));
    if (row->first_in)
        OK(nnfw_set_input_layout(session, 0, NNFW_LAYOUT_CHANNELS_FIRST));
    if (row->first_out)
        OK(nnfw_set_output_layout(session, 0, NNFW_LAYOUT_CHANNELS_FIRST));
    OK(nnfw_set_prepare_config(session, NNFW_ENABLE_INTERNAL_OUTPUT_ALLOC, NULL));
    OK(nnfw_prepare(session));
    return session;
}

static void assert_result(const struct conversion *row, const void *y)
{
    for (size_t i = 0; i < 6; i++) {
        const float got =
            row->float_out ? ((const float *)y)[i] : (float)(((const int8_t *)y)[i] + 1) / 2;
        ck_assert_msg(got == row->result[i], "%s: y[%zu] is %g", row->why, i, got);
    }
}

START_TEST(types_and_layouts_convert)
{
    static const float real[6] = { 1, -2, 3, 4, 5, 6 };
    static const int8_t stored[24] = { 1, -5, 5, 7, 9, 11 };
    const struct conversion *row = &conversions[_i];
    nnfw_session *session = converting(row);
    OK(nnfw_input_tensorinfo(session, 0, &info));
    ck_assert_int_eq(info.dtype == NNFW_TYPE_TENSOR_FLOAT32, row->float_in);
    ck_assert_int_eq(info.dims[1], row->first_in ? 2 : 1);
    OK(nnfw_set_input_tensorinfo(session, 0, &info));
    OK(nnfw_set_input(session, 0, info.dtype, row->float_in ? (void *)real : stored, sizeof real));
    OK(nnfw_run(session));
    const void *own;
    OK(nnfw_get_output(session, 0, &info, &own));
    ck_assert_int_eq(info.dims[1], row->first_out ? 2 : 1);
    assert_result(row, own);

    float y[6];
    OK(nnfw_set_output(session, 0, info.dtype, y, sizeof y));
    OK(nnfw_run(session));
    assert_result(row, y);
    OK(nnfw_close_session(session));
}
END_TEST

START_TEST(a_signature_keeps_the_shape_that_it_was_given)
{
    float x[4] = { 1, 2, 3, 4 }, y[4];
    nnfw_session *session = loaded(negation_model());
    OK(nnfw_configure_signature(session, "twice"));
    OK(nnfw_set_input_tensorinfo(session, 0, SHAPE(4)));
    OK(nnfw_set_available_backends(session, "cpu"));
    OK(nnfw_prepare(session));
    SET_BUFFERS(session, x, y);
    OK(nnfw_run(session));
    EXPECT(y, float, -1, -2);
    OK(nnfw_set_signature_run(session, "twice"));
    ASSERT_STATUS(nnfw_run(session), ERROR);
    SET_BUFFERS(session, x, y);
    OK(nnfw_run(session));
    EXPECT(y, float, 2, 4, 6, 8);
    OK(nnfw_close_session(session));
}
END_TEST

static void scale(nnfw_custom_kernel_params *params, char *userdata, size_t userdata_size)
{
    ck_assert(params->ninputs == 2 && params->noutputs == 1 && userdata_size == 1);
    const float *x = params->inputs[0].allocation, *factors = params->inputs[1].allocation;
    for (int32_t i = 0; i < params->outputs[0].type.dims[0]; i++)
        ((float *)params->outputs[0].allocation)[i] = x[i] * factors[i] + (float)*userdata;
}

START_TEST(custom_operators_are_the_programs_own)
{
    float x[2] = { 1, 10 }, y[2];
    nnfw_session *session = loaded(custom_model());
    ASSERT_STATUS(nnfw_prepare(session), ERROR);
    ASSERT_CONTAINS(last_message(session), "Scale");
    OK(nnfw_register_custom_op_info(session, "Other", &(custom_kernel_registration_info){ scale }));
    ASSERT_STATUS(nnfw_prepare(session), ERROR);
    OK(nnfw_register_custom_op_info(session, "Scale", &(custom_kernel_registration_info){ scale }));
    OK(nnfw_prepare(session));
    SET_BUFFERS(session, x, y);
    OK(nnfw_run(session));
    EXPECT(y, float, 19, 110);

    nnfw_session *other = loaded(custom_model());
    ASSERT_STATUS(nnfw_prepare(other), ERROR);
    OK(nnfw_close_session(other));
    OK(nnfw_close_session(session));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("nnfw_run");
    ADD_TEST(suite, open_dimensions_follow_the_input);
    ADD_TEST(suite, buffers_serve_later_runs);
    ADD_TEST(suite, a_shape_from_data_may_not_fit);
    ADD_TABLE_TEST(suite, types_and_layouts_convert, conversions);
    ADD_TEST(suite, a_signature_keeps_the_shape_that_it_was_given);
    ADD_TEST(suite, custom_operators_are_the_programs_own);
    return suite;
}
