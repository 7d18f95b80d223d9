/* A macro is a node that becomes plait's operators only once its inputs' shapes are known.
 *
 * It suits a format whose operators take any rank, type and layout, such as ONNX. The file's node
 * stays one node of the module, and specialising has it write its part of each draft. */
#ifndef IR_MACRO_H
#define IR_MACRO_H

#include <plait/error.h>
#include <plait/node.h>

enum { RECIPE_SOURCES = 3, RECIPE_DETAILS = 3 };

/* All that some tensor of a macro's depends on. */
typedef struct macro_recipe {
    const void *maker; /* Any address that tells this way of making it from the others. */
    const plait_tensor *sources[RECIPE_SOURCES]; /* Constants, or NULL. */
    int64_t details[RECIPE_DETAILS];
} macro_recipe;

/* What a macro writes with. A tensor that it is given or makes lasts as long as the draft. Nodes
 * whose results nothing reads are dropped afterwards, so they cost little. */
typedef struct macro_writer macro_writer;
struct macro_writer {
    plait_error *err;
    /* The macro sets it while what it writes would be the same for any shapes. Constants are then
     * made and folded once for the model, and keep their ids, so that plugins pack them once. */
    bool lasting;

    /* Adds a node, infers its results' shapes, and folds it if it can. `like->out` gives only their
     * types and scales. The scales are borrowed, and the attributes copied. */
    plait_status (*add_node)(macro_writer *self, const plait_node *like, const plait_tensor **out);
    /* Copies `data`. */
    plait_status (*add_constant)(macro_writer *self, const plait_tensor *like, const void *data,
                                 const plait_tensor **made);
    /* A constant's stored bytes, with the type, shape and scales of `like`. They must fill it. */
    plait_status (*restate)(macro_writer *self, const plait_tensor *source,
                            const plait_tensor *like, const plait_tensor **made);
    /* The node of this draft that computes the tensor, or NULL. */
    const plait_node *(*writer_of)(const plait_tensor *tensor);
    /* Whether it is a constant that is the same for any shapes, and lives as long as the model. */
    bool (*is_lasting)(const plait_tensor *tensor);
    /* Work that need not be done again. `recall` gives what was last remembered for the recipe, in
     * this draft or, if that is lasting, in any; or else NULL. The sources must be lasting for it
     * to be remembered. */
    const plait_tensor *(*recall)(macro_writer *self, const macro_recipe *recipe);
    plait_status (*remember)(macro_writer *self, const macro_recipe *recipe,
                             const plait_tensor *made);
};

typedef struct ir_macro ir_macro;
struct ir_macro {
    /* Bit i: input i must be a constant. If it is none, the graph is cut before the node, and each
     * value that occurs gets a stage of its own. */
    uint32_t value_inputs;
    bool random; /* As op_def.random. */
    /* Sets each of `out`, which may be one of `in`. An absent input is NULL. */
    plait_status (*expand)(const ir_macro *self, macro_writer *writer,
                           const plait_tensor *const *in, const plait_tensor **out);
};

#endif
