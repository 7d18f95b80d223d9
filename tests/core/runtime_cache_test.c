/* An output that is given its input's buffer, as a key-value cache is. */
#include "tests/core/mock/probe.h"

typedef enum other_use { UNUSED, READ_LATER, RETURNED } other_use;

static const struct row {
    const char *why, *settings;
    other_use use;
    float total; /* Of output 0. */
} rows[] = {
    { "the backend updates in place", "backends=cpu", UNUSED, 17 },
    { "the backend needs two buffers", "backends=reference", UNUSED, 17 },
    { "a later node reads the old values", "backends=cpu", READ_LATER, 27 },
    { "the old values are an output too", "backends=cpu", RETURNED, 10 },
};

static plait_graph *cache_graph(other_use use)
{
    plait_graph *g = plait_graph_new();
    const int32_t cache = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(4)));
    const int32_t entry = plait_graph_input(g, TENSOR(PLAIT_F32, SHAPE(1)));
    const int32_t position = plait_graph_input(g, TENSOR(PLAIT_I32, SHAPE(1)));
    const int32_t updated = OP(g, DYNAMIC_UPDATE_SLICE, cache, entry, position);
    if (use == RETURNED)
        plait_graph_output(g, cache);
    else
        plait_graph_output(g, use == READ_LATER ? OP(g, ADD, updated, cache) : OP(g, ABS, updated));
    plait_graph_output(g, updated);
    return g;
}

START_TEST(a_cache_may_be_its_own_output)
{
    const struct row *row = &rows[_i];
    float cache[] = { 1, 2, 3, 4 }, other[4], entry = 9;
    int32_t position = 1;
    plait_session *session = mock_session(cache_graph(row->use), row->settings);
    ASSERT_OK(plait_session_bind_input(session, 0, cache, sizeof cache, &err));
    ASSERT_OK(plait_session_bind_input(session, 1, &entry, sizeof entry, &err));
    ASSERT_OK(plait_session_bind_input(session, 2, &position, sizeof position, &err));
    ASSERT_OK(plait_session_bind_output(session, 0, other, sizeof other, &err));
    ASSERT_OK(plait_session_bind_output(session, 1, cache, sizeof cache, &err));
    ASSERT_OK(plait_session_run(session, &err));
    ck_assert_msg(other[0] + other[1] + other[2] + other[3] == row->total, "%s", row->why);
    position = 3;
    ASSERT_OK(plait_session_run(session, &err));
    EXPECT(session, 1, 1, 9, 3, 9);
    plait_session_free(session);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("runtime_cache");
    ADD_TABLE_TEST(suite, a_cache_may_be_its_own_output, rows);
    return suite;
}
