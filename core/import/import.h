/* Reading .tflite, .circle and .onnx files and nnpackage folders. The content tells which.
 *
 * In an imported module:
 *   - every tensor index, operand list and signature is in range, and -1 is only among a node's
 *     inputs; every name is a string, never NULL;
 *   - a rank is at most PLAIT_MAX_RANK, no dimension is negative, and a tensor has fewer than 2^31
 *     elements;
 *   - a constant is dense and aligned for its element, and `bytes` of it can be read;
 *   - a quantisation has `count` scales and zero points;
 *   - the attributes that are enumerations hold one of their values.
 * All else is for the verifier: the order and the writers of tensors, subgraph indices in
 * attributes, whether a constant fills its shape, and whether scales suit their tensor. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "import/common/limits.h"
#include "ir/module.h"

/* Both fill a zeroed module. Its arena is the caller's to release, after a failure too. `err` must
 * not be NULL. A message from import_path begins with the path. */
plait_status import_path(const char *path, const import_limits *limits, ir_module *module,
                         plait_error *err);
/* `data` may have any alignment, and must outlive the module. */
plait_status import_memory(const void *data, size_t bytes, const import_limits *limits,
                           ir_module *module, plait_error *err);

#endif
