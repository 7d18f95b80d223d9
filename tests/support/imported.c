#include "imported.h"

import_limits imported_limits = { .file_bytes = 1 << 30,
                                  .memory_bytes = 1 << 30,
                                  .nodes = 1 << 20 };
ir_module imported;

static ir_module *fresh_module(void)
{
    arena_release(&imported.arena);
    imported = (ir_module){ 0 };
    return &imported;
}

plait_status import_flat(flat_file file, plait_error *err)
{
    return import_memory(file.data, file.bytes, &imported_limits, fresh_module(), err);
}

plait_status import_from(const char *path, plait_error *err)
{
    return import_path(path, &imported_limits, fresh_module(), err);
}

flat_file tflite_with_tensors(flat_ref tensors, flat_ref bytes)
{
    return TFLITE_MODEL(.graphs = TABLES(tflite_graph(tensors, 0, 0, 0)),
                        .buffers = TABLES(tflite_buffer(0), tflite_buffer(bytes)));
}

flat_file tflite_with_operator(flat_ref code, flat_ref node, const char *identifier)
{
    const flat_ref tensors = TABLES(TFLITE_TENSOR("x", TFLITE_F32, INTS(1)));
    return TFLITE_MODEL(.codes = TABLES(code),
                        .graphs = TABLES(tflite_graph(tensors, 0, 0, TABLES(node))),
                        .identifier = identifier);
}
