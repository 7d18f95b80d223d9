/* Operators of tflite and circle files that plait has no code for, such as Flex and StableHLO ones.
 *
 * Each becomes a CALL of a new subgraph, its decomposition, which lowering inlines. So the file's
 * own subgraphs keep their tensors and their operators' positions. */
#ifndef IMPORT_DECOMPOSE_DECOMPOSE_H
#define IMPORT_DECOMPOSE_DECOMPOSE_H

#include "base/flatbuffer.h"
#include "import/common/importer.h"

/* Finds the options table of a StableHLO operator in its file. */
typedef struct options_finder {
    fb_table (*find)(void *file, int32_t graph, int32_t node);
    void *file;
} options_finder;

/* An operator in a form that cannot be decomposed stays as it is, with the reason as its advice. */
plait_status decompose_module(importer *self, ir_module *module, options_finder options);

#endif
