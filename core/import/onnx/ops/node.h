/* An ONNX node as a macro, and the table of the operators that expand it. */
#ifndef IMPORT_ONNX_OPS_NODE_H
#define IMPORT_ONNX_OPS_NODE_H

#include "ir/macro.h"

enum { ONNX_MAX_ATTRIBUTES = 64 };

/* Whichever members the file gives. The rest are 0. */
typedef struct onnx_attribute {
    const char *name;
    int64_t integer;
    float real;
    int32_t integer_count, real_count, text_count;
    const int64_t *integers;
    const float *reals;
    const char *text, *const *texts;
    const plait_tensor *tensor;
    const uint8_t *graph; /* In the file, so only for the reader. */
    size_t graph_bytes;
} onnx_attribute;

/* The values that a tensor with one scale can hold. */
typedef struct onnx_grid {
    plait_dtype dtype;
    float scale; /* 0 if there is no such grid. */
    int32_t zero_point;
} onnx_grid;

typedef enum onnx_trait {
    /* It sees float16 and bfloat16 as they are. Other operators work in float32. */
    ONNX_OWN_TYPES = 1 << 0,
    ONNX_TAKES_ADDEND = 1 << 1, /* It can do an Add of a constant that follows it. */
    ONNX_QUANTISES = 1 << 2,    /* It gains by knowing of a QuantizeLinear that follows it. */
    ONNX_SELECTS = 1 << 3,      /* The size of its result is the number of marks in a mask. */
    /* It is of com.microsoft, whose operators gain attributes without a new version. So one that
     * is set, and that the expansion does not read, is refused. */
    ONNX_MICROSOFT = 1 << 4,
    ONNX_RANDOM = 1 << 5,
} onnx_trait;

/* After the inputs of a node that selects: the coordinates of the marks, and the second result of
 * `onnx_op.marks`. */
enum { ONNX_MARKED, ONNX_CANDIDATES, ONNX_SELECTION_EXTRAS };

typedef struct builder builder;

typedef struct onnx_op {
    const char *name;
    void (*expand)(builder *b);
    uint32_t value_inputs; /* As ir_macro.value_inputs. */
    uint16_t traits;
    uint16_t code;               /* For an expansion that several share: which plait_op, say. */
    const char *formula;         /* Likewise. */
    const struct onnx_op *marks; /* What gives the mask, if that is not the first input. */
} onnx_op;

typedef struct onnx_node {
    ir_macro macro; /* First, so that it leads back here. */
    const onnx_op *op;
    int32_t opset, in_count, out_count, attribute_count;
    const onnx_attribute *attributes;
    uint32_t unnamed_outputs; /* As bits: those that the file leaves out. */
    bool has_addend;          /* It follows the `in_count` inputs. */
    onnx_grid result_grid;    /* The one to which its result is rounded next, if any. */
    /* NULL, or for each result its declaration if it is an output of the model, and else NULL. */
    const plait_tensor **declared;
} onnx_node;

plait_status onnx_expand(const ir_macro *macro, macro_writer *writer, const plait_tensor *const *in,
                         const plait_tensor **out);

/* NULL if it is not implemented. */
const onnx_op *onnx_find_op(const char *name, bool microsoft);
/* From the file's number for a type. */
bool onnx_dtype(int64_t code, plait_dtype *dtype);
/* From two constants of one element, of which `zero_point` may be NULL. */
onnx_grid onnx_grid_of(const plait_tensor *scale, const plait_tensor *zero_point,
                       plait_dtype dtype);

/* Steps that no file names. */
extern const onnx_op onnx_identity, onnx_dynamic_conv;
extern const onnx_op onnx_condition, onnx_loop_test, onnx_loop_count, onnx_loop_append;
extern const onnx_op onnx_scan_input, onnx_scan_length, onnx_scan_take, onnx_scan_put,
    onnx_scan_output;

#endif
