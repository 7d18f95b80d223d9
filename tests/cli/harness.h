/* Running the real program on files that a test makes in its scratch folder. */
#ifndef TESTS_CLI_HARNESS_H
#define TESTS_CLI_HARNESS_H

#include "support/flat.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <cjson/cJSON.h>

typedef struct outcome {
    int status;
    const char *out, *err;
} outcome;

/* Runs a line of shell in the scratch folder, with this build's `plait` on the path, the build's
 * folder in $BUILD, and the folder of the test plugin in $TEST_PLUGINS. */
outcome shell(const char *command);
/* Its standard output, or that parsed. The command must succeed. */
const char *output_of(const char *command);
cJSON *json_of(const char *command);
/* The member at a path such as "nodes/0/op", which must exist. */
const cJSON *member(const cJSON *tree, const char *path);

typedef struct command_case {
    const char *why, *command;
    int status;
    const char *out, *err; /* Words that each must contain. NULL: it must be empty. */
} command_case;
void check_outcome(const command_case *row);

/* Kept until the test ends. */
__attribute__((format(printf, 1, 2))) const char *formatted(const char *format, ...);

void write_flat(const char *name, flat_file file);
/* A model whose output is its input. */
flat_ref identity_graph(tflite_tensor tensor);
void write_identity(const char *name, tflite_tensor tensor);
/* A model of one graph, with `metadata` as its TFLITE_METADATA. */
void write_described(const char *name, flat_ref graph, flat_file metadata);
/* Float32 [4], through each of these builtin operators in turn. */
void write_chain(const char *name, const int *codes, size_t count);
void write_wide_chain(const char *name, int32_t width, const int *codes, size_t count);

/* With `dictionary` as its header. */
void write_npy_with(const char *name, int version, const char *dictionary, const void *data,
                    size_t bytes);
/* As in write_npy("x.npy", "<f4", "(2,)", ITEMS(float, 1, 2)). */
void write_npy(const char *name, const char *type, const char *shape, const void *data,
               size_t bytes);
#define ITEMS(type, ...) (const type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ })
/* The elements of a version 1 file. */
const void *npy_elements(const char *name, size_t *bytes);
void assert_npy_holds(const char *name, const void *data, size_t bytes);

#endif
