#include "cli/harness.h"

#include "base/arena.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { NPY_LENGTH_AT = 8, MAX_CHAIN = 2000 };

static arena kept;

static void release(void)
{
    arena_release(&kept);
}

static void *keep(void *resource, void (*close)(void *))
{
    if (!kept.newest)
        atexit(release);
    ck_assert_ptr_nonnull(resource);
    ck_assert_int_eq(arena_adopt(&kept, resource, close, NULL), PLAIT_OK);
    return resource;
}

const char *formatted(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return keep(length < 0 ? NULL : text, free);
}

outcome shell(const char *command)
{
    char build[PATH_MAX];
    ck_assert_ptr_nonnull(realpath(BUILD_DIR, build));
    setenv("BUILD", build, 1);
    setenv("SCRATCH", scratch_folder(), 1);
    /* NOLINTNEXTLINE(cert-env33-c): the tests' own lines use pipes, limits and variables. */
    const int status = system(formatted("cd \"$SCRATCH\" && PATH=\"$BUILD/bin:$PATH\" && "
                                        "TEST_PLUGINS=\"$BUILD/tests/cli\" && (%s) >.out 2>.err",
                                        command));
    ck_assert(WIFEXITED(status));
    const char *errors = read_whole_file(scratch_path(".err"), NULL);
    /* A sanitizer exits with 1, as a refusal does. */
    ck_assert_msg(!strstr(errors, "Sanitizer") && !strstr(errors, "runtime error"), "%.4000s",
                  errors);
    return (outcome){ WEXITSTATUS(status), read_whole_file(scratch_path(".out"), NULL), errors };
}

const char *output_of(const char *command)
{
    const outcome result = shell(command);
    ck_assert_msg(result.status == 0, "%s: status %d: %.1000s%.1000s", command, result.status,
                  result.out, result.err);
    return result.out;
}

static void delete_tree(void *tree)
{
    cJSON_Delete(tree);
}

cJSON *json_of(const char *command)
{
    return keep(cJSON_ParseWithOpts(output_of(command), NULL, true), delete_tree);
}

const cJSON *member(const cJSON *tree, const char *path)
{
    for (const char *at = path; *at; at += *at == '/') {
        const char *key = formatted("%.*s", (int)strcspn(at, "/"), at);
        tree = cJSON_IsArray(tree) ? cJSON_GetArrayItem(tree, (int)strtol(key, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(tree, key);
        ck_assert_msg(tree, "the JSON has no %s", path);
        at += strlen(key);
    }
    return tree;
}

static bool says(const char *text, const char *words)
{
    return words ? strstr(text, words) != NULL : !*text;
}

void check_outcome(const command_case *row)
{
    const outcome result = shell(row->command);
    ck_assert_msg(result.status == row->status && says(result.out, row->out) &&
                      says(result.err, row->err),
                  "%s: status %d, output \"%.1500s\", errors \"%.1500s\"", row->why, result.status,
                  result.out, result.err);
}

void write_flat(const char *name, flat_file file)
{
    scratch_file(name, file.data, file.bytes);
}

flat_ref identity_graph(tflite_tensor tensor)
{
    return tflite_graph(TABLES(tflite_write_tensor(tensor)), INTS(0), INTS(0), 0);
}

void write_identity(const char *name, tflite_tensor tensor)
{
    write_flat(name, TFLITE_MODEL(.graphs = TABLES(identity_graph(tensor)),
                                  .buffers = TABLES(tflite_buffer(0))));
}

void write_described(const char *name, flat_ref graph, flat_file metadata)
{
    const flat_ref entry =
        TABLE(F_REF(METADATA_NAME, flat_string("TFLITE_METADATA")), F_INT(METADATA_BUFFER, 1));
    const flat_ref content = tflite_buffer(flat_vector(metadata.data, metadata.bytes, 1));
    write_flat(name, TFLITE_MODEL(.graphs = TABLES(graph), .metadata = TABLES(entry),
                                  .buffers = TABLES(tflite_buffer(0), content)));
}

void write_chain(const char *name, const int *codes, size_t count)
{
    write_wide_chain(name, 4, codes, count);
}

void write_wide_chain(const char *name, int32_t width, const int *codes, size_t count)
{
    static flat_ref tensors[MAX_CHAIN + 1], nodes[MAX_CHAIN], code_tables[MAX_CHAIN];
    ck_assert_uint_le(count, MAX_CHAIN);
    for (int32_t i = 0; i <= (int32_t)count; i++)
        tensors[i] = TFLITE_TENSOR(formatted("t%d", i), TFLITE_F32, INTS(width));
    for (int32_t i = 0; i < (int32_t)count; i++) {
        code_tables[i] = tflite_code(codes[i]);
        nodes[i] = TFLITE_OPERATOR((uint32_t)i, INTS(i), INTS(i + 1));
    }
    const flat_ref graph = tflite_graph(flat_refs(tensors, count + 1), INTS(0),
                                        INTS((int32_t)count), flat_refs(nodes, count));
    write_flat(name, TFLITE_MODEL(.codes = flat_refs(code_tables, count), .graphs = TABLES(graph),
                                  .buffers = TABLES(tflite_buffer(0))));
}

void write_npy_with(const char *name, int version, const char *dictionary, const void *data,
                    size_t bytes)
{
    FILE *file = fopen(scratch_text(name, ""), "wb");
    const uint32_t length = (uint32_t)strlen(dictionary) + 1;
    ck_assert_ptr_nonnull(file);
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    fwrite(&length, version == 1 ? 2 : 4, 1, file);
    fprintf(file, "%s\n", dictionary);
    fwrite(data, 1, bytes, file);
    ck_assert_int_eq(fclose(file), 0);
}

void write_npy(const char *name, const char *type, const char *shape, const void *data,
               size_t bytes)
{
    write_npy_with(name, 1,
                   formatted("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", type, shape),
                   data, bytes);
}

const void *npy_elements(const char *name, size_t *bytes)
{
    const uint8_t *file = (const uint8_t *)read_whole_file(scratch_path(name), bytes);
    ck_assert_mem_eq(file, "\x93NUMPY\1\0", NPY_LENGTH_AT);
    const size_t start = NPY_LENGTH_AT + 2 + file[NPY_LENGTH_AT] + 256U * file[NPY_LENGTH_AT + 1];
    ck_assert_msg(start % 64 == 0 && start <= *bytes && file[start - 1] == '\n', "bad header");
    *bytes -= start;
    return file + start;
}

void assert_npy_holds(const char *name, const void *data, size_t bytes)
{
    size_t found;
    const void *elements = npy_elements(name, &found);
    ck_assert_uint_eq(found, bytes);
    ck_assert_mem_eq(elements, data, bytes);
}
