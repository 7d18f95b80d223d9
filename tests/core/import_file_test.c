/* Whole files: what they are, how they are opened, and what damage does to them. */
#include "support/imported.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <stdlib.h>
#include <sys/stat.h>

#define CONTENT(text) text, sizeof(text) - 1

static const struct stranger {
    const char *content;
    size_t bytes;
    const char *called;
} strangers[] = {
    { CONTENT(""), "the file is empty" },
    { CONTENT("version https://git-lfs.github.com/spec/v1\noid sha256:0\n"), "git lfs pull" },
    { CONTENT("\xef\xbb\xbf\n\n<!DOCTYPE html>\n<html>"), "a web page" },
    { CONTENT("\x08\x08\x12\x07pytorch"), "ONNX" },
    { CONTENT("PK\3\4\x14\0\0\0"), "a zip archive" },
    { CONTENT("\x89HDF\r\n\x1a\n"), "Keras" },
    { CONTENT("{ \"models\": [] }"), "give its folder" },
    { CONTENT("404: Not Found"), "text, not a model" },
    { CONTENT("\x1c\0\0\0TF"), "truncated" },
    { CONTENT("\x1c\0\0\0TFL3"), "truncated or damaged" },
    { CONTENT("\x1c\0\0\0TFL2\0\0\0\0"), "neither TFL3 nor CIR0" },
};

START_TEST(other_files_are_called_what_they_are)
{
    const char *path = scratch_file("model.tflite", strangers[_i].content, strangers[_i].bytes);
    ASSERT_FAILS(import_from(path, &err), PLAIT_BAD_MODEL, strangers[_i].called);
    ASSERT_FAILS(import_from(path, &err), PLAIT_BAD_MODEL, path);
}
END_TEST

START_TEST(the_content_tells_the_format)
{
    const flat_file file = tflite_add_model();
    ASSERT_OK(import_from(scratch_file("a.circle", file.data, file.bytes), &err));
    ck_assert_str_eq(imported.format, "tflite");
    memcpy(file.data + 4, (const uint8_t[]){ 'C', 'I', 'R', '0' }, 4);
    ASSERT_OK(import_from(scratch_file("b.tflite", file.data, file.bytes), &err));
    ck_assert_str_eq(imported.format, "circle");
}
END_TEST

START_TEST(what_is_no_file_is_refused_without_waiting)
{
    ASSERT_FAILS(import_from(scratch_path("absent"), &err), PLAIT_IO_ERROR, "No such file");
    ck_assert_int_eq(mkfifo(scratch_path("pipe"), 0600), 0);
    ASSERT_FAILS(import_from(scratch_path("pipe"), &err), PLAIT_IO_ERROR, "a pipe");
}
END_TEST

START_TEST(weights_stay_in_the_mapped_file)
{
    const flat_file file = tflite_add_model();
    ASSERT_OK(import_from(scratch_file("add.tflite", file.data, file.bytes), &err));
    const uintptr_t weights = (uintptr_t)imported.graphs[0].tensors[1].constant->data;
    ck_assert_ptr_eq(imported.held->data, imported.files[0].data);
    ck_assert_uint_lt(weights - (uintptr_t)imported.files[0].data, file.bytes);
}
END_TEST

START_TEST(memory_may_have_any_alignment_and_a_tail)
{
    const flat_file file = tflite_add_model();
    const char zip[] = "PK\3\4 labels";
    uint8_t *memory = malloc(file.bytes + 8 + sizeof zip);
    for (size_t shift = 0; shift < 8; shift++) {
        memcpy(memory + shift, file.data, file.bytes);
        memcpy(memory + shift + file.bytes, zip, sizeof zip);
        ASSERT_OK(import_flat((flat_file){ memory + shift, file.bytes + sizeof zip }, &err));
        const float *addend = imported.graphs[0].tensors[1].constant->data;
        ck_assert_uint_eq((uintptr_t)addend % sizeof(float), 0);
        ck_assert(addend[0] == 10 && addend[1] == 20);
    }
    free(memory);
}
END_TEST

/* Each copy has an allocation of its own, so that a sanitizer sees a read past its end. */
START_TEST(a_file_cut_anywhere_is_called_truncated)
{
    const flat_file file = tflite_add_model();
    for (size_t bytes = 8; bytes + 16 < file.bytes; bytes++) {
        uint8_t *cut = memcpy(malloc(bytes), file.data, bytes);
        ASSERT_FAILS(import_flat((flat_file){ cut, bytes }, &err), PLAIT_BAD_MODEL, "truncated");
        free(cut);
    }
}
END_TEST

static void assert_in_range(ir_list list, int32_t lowest, const ir_graph *graph)
{
    for (int32_t i = 0; i < list.count; i++)
        ck_assert(list.at[i] >= lowest && list.at[i] < graph->tensor_count);
}

START_TEST(a_changed_byte_is_refused_or_leaves_indices_in_range)
{
    const flat_file file = tflite_add_model();
    uint8_t *copy = memcpy(malloc(file.bytes), file.data, file.bytes);
    for (size_t i = 0; i < 8 * file.bytes; i++) {
        plait_error err;
        copy[i / 8] ^= 1U << i % 8;
        const bool accepted = import_flat((flat_file){ copy, file.bytes }, &err) == PLAIT_OK;
        for (int32_t j = 0; accepted && j < imported.graphs[0].node_count; j++) {
            assert_in_range(imported.graphs[0].nodes[j].in, -1, &imported.graphs[0]);
            assert_in_range(imported.graphs[0].nodes[j].out, 0, &imported.graphs[0]);
        }
        copy[i / 8] = file.data[i / 8];
    }
    free(copy);
}
END_TEST

static flat_ref repeated(flat_ref table)
{
    flat_ref refs[4096];
    for (size_t i = 0; i < COUNT_OF(refs); i++)
        refs[i] = table;
    return flat_refs(refs, COUNT_OF(refs));
}

START_TEST(shared_tables_cannot_make_a_small_file_vast)
{
    const flat_ref graph = tflite_graph(repeated(TFLITE_TENSOR("x")), 0, 0, 0);
    ASSERT_FAILS(import_flat(TFLITE_MODEL(.graphs = repeated(graph)), &err), PLAIT_BAD_MODEL,
                 "reuses its tables");
}
END_TEST

static const struct limit_case {
    import_limits limits;
    const char *named;
} limit_cases[] = {
    { { 100, UINT64_MAX, UINT64_MAX }, "max_file_size" },
    { { UINT64_MAX, 100, UINT64_MAX }, "max_memory" },
    { { UINT64_MAX, UINT64_MAX, 0 }, "max_nodes" },
};

START_TEST(a_limit_is_named)
{
    const import_limits usual = imported_limits;
    imported_limits = limit_cases[_i].limits;
    ASSERT_FAILS(import_flat(tflite_add_model(), &err), PLAIT_OVER_LIMIT, limit_cases[_i].named);
    imported_limits = usual;
}
END_TEST

static flat_ref named_index(const char *name, int32_t index)
{
    return TABLE(F_REF(0, flat_string(name)), F_INT(1, index));
}

static flat_file with_signature(int32_t subgraph, flat_ref outputs)
{
    const flat_ref tensors = TABLES(TFLITE_TENSOR("a"), TFLITE_TENSOR("b"));
    const flat_ref graph = tflite_graph(tensors, INTS(0, 1), INTS(1, 0, 1), 0);
    const flat_ref signature =
        TABLE(F_REF(SIGNATURE_INPUTS, TABLES(named_index("second", 1))),
              F_REF(SIGNATURE_OUTPUTS, outputs), F_REF(SIGNATURE_KEY, flat_string("serve")),
              F_INT(SIGNATURE_SUBGRAPH, subgraph));
    return TFLITE_MODEL(.graphs = TABLES(graph, graph), .signatures = TABLES(signature),
                        .metadata = TABLES(named_index("note", 0)),
                        .buffers = TABLES(tflite_buffer(0)));
}

START_TEST(signature_names_follow_the_subgraphs_order)
{
    const flat_ref outputs =
        TABLES(named_index("once", 1), named_index("twice", 1), named_index("other", 0));
    ASSERT_OK(import_flat(with_signature(1, outputs), &err));
    const ir_signature *signature = &imported.signatures[0];
    ck_assert_str_eq(signature->key, "serve");
    ck_assert_int_eq(signature->graph, 1);
    ck_assert_ptr_null(signature->in_names[0]);
    ck_assert_str_eq(signature->in_names[1], "second");
    ck_assert_str_eq(signature->out_names[0], "once");
    ck_assert_str_eq(signature->out_names[1], "other");
    ck_assert_str_eq(signature->out_names[2], "twice");
    ck_assert_str_eq(imported.metadata[0].name, "note");
}
END_TEST

START_TEST(a_signature_must_refer_to_what_exists)
{
    ASSERT_FAILS(import_flat(with_signature(2, 0), &err), PLAIT_BAD_MODEL, "subgraph 2");
    ASSERT_FAILS(import_flat(with_signature(0, TABLES(named_index("y", 2))), &err), PLAIT_BAD_MODEL,
                 "signature 'serve': it refers to tensor 2");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("import_file");
    ADD_TABLE_TEST(suite, other_files_are_called_what_they_are, strangers);
    ADD_TEST(suite, the_content_tells_the_format);
    ADD_TEST(suite, what_is_no_file_is_refused_without_waiting);
    ADD_TEST(suite, weights_stay_in_the_mapped_file);
    ADD_TEST(suite, memory_may_have_any_alignment_and_a_tail);
    ADD_TEST(suite, a_file_cut_anywhere_is_called_truncated);
    ADD_TEST(suite, a_changed_byte_is_refused_or_leaves_indices_in_range);
    ADD_TEST(suite, shared_tables_cannot_make_a_small_file_vast);
    ADD_TABLE_TEST(suite, a_limit_is_named, limit_cases);
    ADD_TEST(suite, signature_names_follow_the_subgraphs_order);
    ADD_TEST(suite, a_signature_must_refer_to_what_exists);
    return suite;
}
