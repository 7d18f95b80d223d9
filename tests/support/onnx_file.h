/* Writing small ONNX files, field by field. The bytes last as long as the program. */
#ifndef SUPPORT_ONNX_FILE_H
#define SUPPORT_ONNX_FILE_H

#include <stddef.h>
#include <stdint.h>

/* Some fields of a message. */
typedef struct proto {
    const uint8_t *data;
    size_t bytes;
} proto;

proto proto_join(const proto *parts, size_t count);
#define PROTO(...) \
    proto_join((proto[]){ __VA_ARGS__ }, sizeof((proto[]){ __VA_ARGS__ }) / sizeof(proto))
#define NO_FIELDS ((proto){ 0 })

enum { ONNX_FLOAT = 1, ONNX_UINT8 = 2, ONNX_INT8 = 3, ONNX_INT64 = 7, ONNX_BOOL = 9 };

/* In the lists below, spaces separate the items. A size that is a word is open, and has that name.
 */

/* Fields of a node. */
proto onnx_integer(const char *name, int64_t value);
proto onnx_integers(const char *name, const char *values);
proto onnx_subgraph(const char *name, proto graph);

/* Fields of a graph. A node is named after its first output. */
proto onnx_node_of(const char *op, const char *inputs, const char *outputs, proto attributes);
proto onnx_input_of(const char *name, int type, const char *shape);
proto onnx_output_of(const char *name, int type, const char *shape);
proto onnx_constant(const char *name, int type, const char *shape, const void *data, size_t bytes);
proto onnx_external(const char *name, const char *shape, const char *location, const char *offset);

proto onnx_model(int opset, proto graph);

/* x [1, 4, height, width] through two 3x3 layers of 32 and 8 filters, with a bias and a ReLU
 * between, and then reshaped by its own shape to y [1, pixels, 8]. `name_length` moves the weights
 * about. */
proto onnx_conv_model(size_t name_length);
/* y = x + 1 if c, and else -x; then z is y added to itself n times, and `steps` each sum on the
 * way. */
proto onnx_control_model(void);
/* A dense layer of int8 between QuantizeLinear and DequantizeLinear nodes. */
proto onnx_quantised_model(void);

#endif
