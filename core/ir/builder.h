/* Turning what graph.h recorded into a module. */
#ifndef IR_BUILDER_H
#define IR_BUILDER_H

#include "ir/module.h"

#include <plait/graph.h>

/* Fills a zeroed module, whose arena is the caller's to release, after a failure too. */
plait_status builder_finish(const plait_graph *graph, ir_module *module, plait_error *err);

#endif
