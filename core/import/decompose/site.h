/* What the files of this folder share. */
#ifndef IMPORT_DECOMPOSE_SITE_H
#define IMPORT_DECOMPOSE_SITE_H

#include "import/common/emit.h"
#include "import/common/wire.h"
#include "import/decompose/decompose.h"
#include "semantics/operand.h"

typedef struct decomposer {
    importer *importer;
    ir_module *module;
    options_finder options;
    int32_t written_count; /* The subgraphs that are the file's own. */
    size_t graph_room;
} decomposer;

/* One operator, and its decomposition as it is written. Input i is the emitter's tensor i. */
typedef struct site {
    emitter emitter;
    decomposer *owner;
    const ir_graph *graph;
    const ir_node *node;
    fb_table options;   /* Of a StableHLO operator. */
    wire_span node_def; /* Of a Flex operator. */
    plait_op op;        /* From its rule. */
    ir_list in;
    int32_t *out; /* One for each of the operator's results. */
} site;

/* Gives the first result and sets any others. Each is then cast to the type that is declared. */
typedef int32_t decomposition(emitter *e, site *at);

enum { ANY_COUNT = UINT8_MAX };

/* Tables of these end with a row that has no name. */
typedef struct rule {
    const char *name;
    decomposition *write;
    uint8_t inputs; /* Or ANY_COUNT, which is one or more. */
    uint16_t op;    /* For a function that serves several. */
} rule;

#define RULE(name, write, inputs, op)      \
    {                                      \
        name, write, inputs, PLAIT_OP_##op \
    }

/* By TensorFlow's names, without "Flex". */
extern const rule flex_builtin_rules[], flex_function_rules[], flex_array_rules[],
    flex_layer_rules[], flex_fourier_rules[], flex_random_rules[], tensor_list_rules[];
/* By the names that files give. */
extern const rule stablehlo_rules[], stablehlo_index_rules[], custom_rules[];

static inline const plait_tensor *site_result(const site *at, int32_t i)
{
    return &at->graph->tensors[at->node->out.at[i]];
}

#define UNSUPPORTED(e, ...) emit_fail(e, PLAIT_UNSUPPORTED, __VA_ARGS__)

/* decompose.c */

/* TensorFlow's name for a Flex operator, or for one that converters pass through; else NULL. */
const char *tensorflow_name(const ir_node *node);
/* A site for the same operator, with a new graph that has only its inputs. */
site site_beside(const site *at);
/* Completes that graph, given the first result, and adds it to the module. Returns its index. */
int32_t site_finish(site *at, int32_t first);

/* Adds a node with a result like each of the operator's own, and gives the first. */
int32_t site_node(site *at, plait_op op, const plait_attrs *attrs, ir_list in);
/* Whether an input is a constant list of int32 or int64 that has an element `i`, which it reads. */
bool site_constant(const site *at, int32_t input, size_t i, int64_t *value);

/* attribute.c: a Flex operator's are in a NodeDef, and a custom operator's in a FlexBuffer map. */

/* Finds the NodeDef, if it has one. Any damage that is met later is noted in `file`. */
bool attributes_open(site *at, wire_file *file);
double attribute_number(const site *at, const char *key, double absent);
int32_t attribute_integer(const site *at, const char *key, int32_t absent);
/* Not terminated, and empty if it is absent. */
plait_string attribute_text(const site *at, const char *key);
bool attribute_is(const site *at, const char *key, const char *text);
/* Of a NodeDef. Empty if it is absent. */
ir_list attribute_integers(site *at, const char *key);
/* A StableHLO operator's list of `count` integers. If it is absent, each is `absent`. */
ir_list option_integers(site *at, int field, int32_t count, int32_t absent);

/* complex.c */

int32_t complex_of(emitter *e, int32_t real, int32_t imaginary);
int32_t complex_real(emitter *e, int32_t z);
int32_t complex_imaginary(emitter *e, int32_t z);
int32_t complex_conjugate(emitter *e, int32_t z);
/* As emit_op, but it also computes on complex numbers, and multiplies matrices of any type. */
int32_t emit_arithmetic(emitter *e, plait_op op, const plait_attrs *attrs, ir_list in);

/* crop.c */
decomposition crop_and_resize;

/* einsum.c */
decomposition einsum;

/* flex_layers.c */

/* The positions that each window reads along an axis of this size, as [windows, taps]. */
int32_t window_positions(emitter *e, int32_t size, int32_t taps, int32_t stride, int32_t dilation);

/* flex_fourier.c */
decomposition rfft2d_of_any_length;

/* stablehlo.c */

/* The function that a scatter's or a window's subgraph applies to its two arguments. */
plait_combine region_function(site *at, int64_t graph);
/* The subgraph, or NULL if the file has none such. The emitter has then failed. */
const ir_graph *region_at(site *at, int64_t graph);

/* sort.c */
decomposition stablehlo_sort;

/* list_types.c: gives each list the type, and if it can the rank, of the tensor that holds it. */
plait_status declare_tensor_lists(decomposer *owner);

#endif
