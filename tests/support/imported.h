/* Importing a generated file in a test. What is imported is freed by the next import. */
#ifndef SUPPORT_IMPORTED_H
#define SUPPORT_IMPORTED_H

#include "flat.h"
#include "import/import.h"

/* Generous at first. A test may lower them. */
extern import_limits imported_limits;
extern ir_module imported;

plait_status import_flat(flat_file file, plait_error *err);
plait_status import_from(const char *path, plait_error *err);

/* A file whose only subgraph has `tensors` and no operator, with `bytes` in buffer 1. */
flat_file tflite_with_tensors(flat_ref tensors, flat_ref bytes);
/* A file with one tensor and one operator, of the given code. `identifier` may be NULL. */
flat_file tflite_with_operator(flat_ref code, flat_ref node, const char *identifier);

#endif
