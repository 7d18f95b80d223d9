/* Tests a backend against the reference on seeded random graphs. The kit needs no data files, and
 * reaches the core through its public interface alone. `err` must not be NULL. */
#ifndef KIT_KIT_H
#define KIT_KIT_H

#include <plait/graph.h>
#include <stdio.h>

/* X(enumerator, name, activations, weights): the ways in which a model can hold its numbers. */
#define KIT_TYPES(X)                                    \
    X(KIT_F32, "float32", PLAIT_F32, PLAIT_F32)         \
    X(KIT_F16, "fp16-weights", PLAIT_F32, PLAIT_F16)    \
    X(KIT_DYNAMIC, "int8-weights", PLAIT_F32, PLAIT_I8) \
    X(KIT_I4, "int4-weights", PLAIT_F32, PLAIT_I4)      \
    X(KIT_I8, "int8", PLAIT_I8, PLAIT_I8)               \
    X(KIT_U8, "uint8", PLAIT_U8, PLAIT_U8)              \
    X(KIT_I16, "int16", PLAIT_I16, PLAIT_I8)            \
    X(KIT_I32, "int32", PLAIT_I32, PLAIT_I32)           \
    X(KIT_I64, "int64", PLAIT_I64, PLAIT_I64)           \
    X(KIT_BOOL, "bool", PLAIT_BOOL, PLAIT_BOOL)         \
    X(KIT_C64, "complex64", PLAIT_C64, PLAIT_C64)       \
    X(KIT_STRING, "string", PLAIT_STRING, PLAIT_STRING)

typedef enum kit_type { KIT_TYPES(PLAIT_ENUMERATOR_) KIT_TYPE_COUNT } kit_type;

const char *kit_type_name(kit_type type);

/* A graph, its inputs, what the reference makes of them, and how far a backend may stray. */
typedef struct kit_graph kit_graph;

typedef struct kit_generator {
    plait_op op; /* The one operator that it tests, unless it has a `name`. */
    void (*build)(kit_graph *graph);
    uint32_t types;     /* Bit i: it can make graphs of kit_type i. */
    uint32_t essential; /* The types in which every bundled backend takes its ordinary graphs. */
    const char *name;   /* Only for graphs of several operators. */
} kit_generator;

size_t kit_generator_count(void);
const kit_generator *kit_generator_at(size_t index);
const char *kit_generator_name(const kit_generator *generator);
bool kit_generates(const kit_generator *generator, kit_type type);

/* The values of the setting `precision`. */
typedef enum kit_precision {
    KIT_PRECISION_FP32,
    KIT_PRECISION_FP16,
    KIT_PRECISION_FAST
} kit_precision;

/* The same case gives the same graph on every machine. Each fourth seed, from 3, gives one large
 * enough to be split among threads and into bands. Each fourth from 1, and each sixteenth from 15,
 * puts NaN and infinities in the float32 inputs. */
typedef struct kit_case {
    const kit_generator *generator;
    kit_type type;
    uint32_t seed;
    kit_precision precision; /* The graph is the same, but it may stray as far as this allows. */
} kit_case;

/* Such as "CONV_2D/int8/17". */
typedef struct kit_name {
    char text[96];
} kit_name;
kit_name kit_case_name(kit_case which);

/* The cases with seeds under `seeds` whose names begin with a match of the shell pattern `only`,
 * such as "CONV*" or "ADD/int8"; or the one case that it names whole. For the caller to free(). */
plait_status kit_select(const char *only, uint32_t seeds, kit_case **cases, size_t *count,
                        plait_error *err);

plait_status kit_generate(kit_case which, kit_graph **graph, plait_error *err);
void kit_graph_free(kit_graph *graph);
void kit_graph_print(const kit_graph *graph, FILE *file);
/* Whether a bundled backend has no excuse to decline it. */
bool kit_graph_is_essential(const kit_graph *graph);

typedef enum kit_verdict { KIT_PASSED, KIT_DECLINED, KIT_FAILED } kit_verdict;

typedef struct kit_target {
    const char *backend;
    const char *const *settings; /* Each is "section.key=value". Ends with NULL, or is NULL. */
} kit_target;

/* The precision that those settings ask for, which their cases must have too. */
kit_precision kit_precision_of(const char *const *settings);

/* Runs the whole graph on one backend, with no fallback. Unless it passes, `err` says why. A
 * backend that reaches outside a buffer, or writes to an input, takes a segmentation fault. */
kit_verdict kit_compare(const kit_graph *graph, const kit_target *target, plait_error *err);

typedef struct kit_totals {
    size_t passed, declined, failed;
} kit_totals;

typedef struct kit_options {
    const char *plugin;          /* The path of a shared object. */
    const char *const *settings; /* As in kit_target. */
    const char *only; /* As in kit_select; "abi" leaves only the rules. NULL means all. */
    uint32_t seeds;   /* For each generator and type. 0 means 8. */
    /* Called after each check. `detail` is empty for one that passed. */
    void (*report)(void *context, const char *name, kit_verdict verdict, const char *detail);
    void *context;
} kit_options;

/* Checks the rules of the ABI, then every case. The plugin runs in a child process, so a crash, an
 * exit or printing fails one check only. Call it while the process has a single thread. It fails
 * if the plugin cannot be loaded or opened, or takes none of the graphs. */
plait_status kit_test_plugin(const kit_options *options, kit_totals *totals, plait_error *err);

#endif
