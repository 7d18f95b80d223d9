/* Tensors that stay on the device, and memory that the application brings. */
#include "plugins/acl_cl/driver.h"
#include "plugins/acl_cl/networks.h"
#include "support/scratch.h"
#include "support/stateful.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void close_session(plait_session *session)
{
    plait_session_free(session);
    ck_assert_int_eq(driver.live_objects, 0);
}

static plait_session *on_a_card(plait_graph *graph)
{
    driver.has_own_memory = true;
    return session_from(graph, ON_ACL_CL);
}

START_TEST(variables_stay_on_the_device)
{
    plait_session *session = on_a_card(accumulating_graph());
    for (int i = 1; i <= 3; i++) {
        driver.largest_copy = 0;
        ck_assert_float_eq(*(const float *)RUN(session, &(float){ 2 }), 2.0F * (float)i);
        ck_assert_uint_eq(driver.largest_copy, i == 1 ? STATE_BYTES : sizeof(float));
    }
    close_session(session);
}
END_TEST

START_TEST(a_loop_leaves_what_it_carries_on_the_device)
{
    const float x[STATE_WIDTH] = { [7] = 3 };
    plait_session *session = on_a_card(looping_graph());
    ck_assert_float_eq(*(const float *)RUN(session, &(int32_t){ 2 }, x), 9);
    driver.copied_bytes = 0;
    ck_assert_float_eq(*(const float *)RUN(session, &(int32_t){ 9 }, x), 30);
    ck_assert_uint_lt(driver.copied_bytes, 3 * (size_t)STATE_BYTES);
    close_session(session);
}
END_TEST

static void attach_cache(plait_session *session, plait_buffer *from, plait_buffer *to)
{
    ASSERT_OK(plait_session_attach_input(session, 0, from, &err));
    ASSERT_OK(plait_session_attach_output(session, 0, to, &err));
}

/* One buffer is updated in place, and two take turns. */
static const int cache_counts[] = { 1, 2 };

START_TEST(a_cache_stays_on_the_device)
{
    plait_session *session = on_a_card(caching_graph());
    plait_buffer *caches[2];
    for (int i = 0; i < 2; i++)
        ASSERT_OK(plait_buffer_new(session, STATE_BYTES, &caches[i], &err));
    driver.largest_copy = 0;
    for (int row = 0; row < STATE_ROWS; row++) {
        attach_cache(session, caches[row % cache_counts[_i]], caches[(row + 1) % cache_counts[_i]]);
        ck_assert_float_eq(cache_row(session, row, 1), 16.0F * (float)(row + 1));
    }
    ck_assert_uint_eq(driver.largest_copy, STATE_BYTES / STATE_ROWS);
    plait_buffer_free(caches[0]);
    plait_buffer_free(caches[1]);
    close_session(session);
}
END_TEST

static const bool has_own_memory[] = { false, true };

START_TEST(a_cache_on_the_host_is_updated_too)
{
    driver.has_own_memory = has_own_memory[_i];
    plait_session *session = session_from(caching_graph(), ON_ACL_CL);
    void *cache;
    ASSERT_OK(plait_session_input_buffer(session, 0, &cache, &err));
    ck_assert_float_eq(cache_row(session, 3, 1), 16);
    ck_assert_float_eq(((float *)cache)[48], 0);
    ASSERT_OK(plait_session_bind_input(session, 0, cache, STATE_BYTES, &err));
    ASSERT_OK(plait_session_bind_output(session, 0, cache, STATE_BYTES, &err));
    ck_assert_float_eq(cache_row(session, 3, 1), 16);
    ck_assert_float_eq(cache_row(session, 99, 2), 48);
    ck_assert_float_eq(((float *)cache)[STATE_WIDTH - 1], 2);
    close_session(session);
}
END_TEST

static cl_context own_context(void)
{
    cl_platform_id platform;
    cl_device_id id;
    cl_int code;
    ck_assert_int_eq(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
    ck_assert_int_eq(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL), CL_SUCCESS);
    return clCreateContext(NULL, 1, &id, NULL, NULL, &code);
}

static plait_session *caching_session_in(cl_context context)
{
    plait_settings *settings = settings_from(ON_ACL_CL);
    plait_graph *graph = caching_graph();
    plait_model *model;
    plait_session *session;
    plait_settings_opencl_context(settings, context);
    ASSERT_OK(plait_model_from_graph(graph, settings, &model, &err));
    ASSERT_OK(plait_session_new(model, &session, &err));
    plait_model_free(model);
    plait_graph_free(graph);
    plait_settings_free(settings);
    return session;
}

/* Its first element is 5. */
static plait_memory own_buffer(cl_context context, cl_mem_flags flags)
{
    float values[STATE_WIDTH] = { 5 };
    cl_int code;
    cl_mem made =
        clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, sizeof values, values, &code);
    return (plait_memory){ sizeof(plait_memory), PLAIT_MEMORY_OPENCL, .handle = made,
                           .bytes = sizeof values };
}

START_TEST(an_application_binds_its_own_cl_mem)
{
    cl_context context = own_context();
    plait_session *session = caching_session_in(context);
    const plait_memory memory = own_buffer(context, CL_MEM_READ_WRITE);
    plait_buffer *cache;
    ASSERT_OK(plait_buffer_from_memory(session, &memory, &cache, &err));
    attach_cache(session, cache, cache);
    ck_assert_float_eq(cache_row(session, 1, 2), 37);
    plait_buffer_free(cache);
    plait_session_free(session);

    session = caching_session_in(context);
    ASSERT_OK(plait_buffer_from_memory(session, &memory, &cache, &err));
    ck_assert_int_eq(clReleaseMemObject(memory.handle), CL_SUCCESS);
    attach_cache(session, cache, NULL);
    ck_assert_float_eq(cache_row(session, 2, 1), 53);
    plait_buffer_free(cache);
    ck_assert_int_eq(clReleaseContext(context), CL_SUCCESS);
    close_session(session);
}
END_TEST

START_TEST(a_cl_mem_that_cannot_serve_is_refused)
{
    cl_context context = own_context();
    plait_session *session = caching_session_in(context), *other = caching_session_in(NULL);
    plait_memory memory = own_buffer(context, CL_MEM_READ_ONLY);
    plait_buffer *cache;
    ASSERT_FAILS(plait_buffer_from_memory(other, &memory, &cache, &err), PLAIT_BAD_ARGUMENT,
                 "another context");
    memory.bytes++;
    ASSERT_FAILS(plait_buffer_from_memory(session, &memory, &cache, &err), PLAIT_BAD_ARGUMENT,
                 "has 320 bytes");
    memory.bytes--;
    ASSERT_OK(plait_buffer_from_memory(session, &memory, &cache, &err));
    attach_cache(session, cache, cache);
    ASSERT_FAILS(plait_session_run(session, &err), PLAIT_BAD_ARGUMENT, "read-only");
    plait_buffer_free(cache);
    plait_session_free(other);
    (void)clReleaseMemObject(memory.handle);
    (void)clReleaseContext(context);
    close_session(session);
}
END_TEST

/* A file stands in for the dma-buf. */
static plait_memory own_file(void)
{
    const float values[STATE_WIDTH] = { 5 };
    char path[512];
    (void)snprintf(path, sizeof path, "%s/frame", scratch_folder());
    const int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    ck_assert_int_eq(write(descriptor, values, sizeof values), sizeof values);
    return (plait_memory){ sizeof(plait_memory), PLAIT_MEMORY_DMA_BUF, descriptor,
                           .bytes = sizeof values };
}

static const struct importer {
    const char *extensions;
    int acquisitions;
} importers[] = { { "cl_arm_import_memory_dma_buf", 0 }, { "cl_khr_external_memory_dma_buf", 1 } };

START_TEST(a_dma_buf_is_used_where_it_lies)
{
    driver.extensions = importers[_i].extensions;
    plait_session *session = session_from(caching_graph(), ON_CPU_DEVICE);
    const plait_memory memory = own_file();
    plait_buffer *cache;
    ASSERT_OK(plait_buffer_from_memory(session, &memory, &cache, &err));
    attach_cache(session, cache, cache);
    ck_assert_float_eq(cache_row(session, 1, 2), 37);
    ck_assert_int_eq(driver.acquired, importers[_i].acquisitions);
    ck_assert_int_eq(driver.given_up, driver.acquired);
    float written;
    ck_assert_int_eq(pread(memory.descriptor, &written, sizeof written, 64), sizeof written);
    ck_assert_float_eq(written, 2);
    plait_buffer_free(cache);
    ck_assert_int_eq(close(memory.descriptor), 0);
    close_session(session);
}
END_TEST

START_TEST(a_driver_that_imports_no_dma_buf_says_so)
{
    driver.extensions = "cl_khr_icd";
    plait_session *session = caching_session_in(NULL);
    const plait_memory memory = own_file();
    plait_buffer *cache;
    ASSERT_FAILS(plait_buffer_from_memory(session, &memory, &cache, &err), PLAIT_UNSUPPORTED,
                 "cannot import a dma-buf");
    close_session(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = opencl_suite("acl_cl buffers", "cpu");
    if (!suite)
        return NULL;
    ADD_TEST(suite, variables_stay_on_the_device);
    ADD_TEST(suite, a_loop_leaves_what_it_carries_on_the_device);
    ADD_TABLE_TEST(suite, a_cache_stays_on_the_device, cache_counts);
    ADD_TABLE_TEST(suite, a_cache_on_the_host_is_updated_too, has_own_memory);
    ADD_TEST(suite, an_application_binds_its_own_cl_mem);
    ADD_TEST(suite, a_cl_mem_that_cannot_serve_is_refused);
    ADD_TABLE_TEST(suite, a_dma_buf_is_used_where_it_lies, importers);
    ADD_TEST(suite, a_driver_that_imports_no_dma_buf_says_so);
    return suite;
}
