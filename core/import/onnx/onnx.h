/* The reader of ONNX. Each of the file's nodes becomes a macro, which ops/ expands. */
#ifndef IMPORT_ONNX_ONNX_H
#define IMPORT_ONNX_ONNX_H

#include "import/common/importer.h"

plait_status import_onnx(importer *self, const ir_blob *source, ir_module *model);

#endif
