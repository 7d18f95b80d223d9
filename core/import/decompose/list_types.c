/* A file declares a tensor list as a variant, with no type or rank. Both are taken from an element
 * that is read or written, and spread to every tensor that the same list passes through. */
#include "import/decompose/site.h"

#include "ir/tensor.h"
#include "ir/verify.h"

/* Where an operator has some elements, and how many more axes than those its list has. */
static const struct element_place {
    const char *name;
    bool is_output;
    int8_t position, further_axes;
} element_places[] = {
    { "TensorListFromTensor", false, 0, 0 }, { "TensorListScatter", false, 0, 0 },
    { "TensorListScatterV2", false, 0, 0 },  { "TensorListScatterIntoExistingList", false, 1, 0 },
    { "TensorListSetItem", false, 2, 1 },    { "TensorListPushBack", false, 1, 1 },
    { "TensorListStack", true, 0, 0 },       { "TensorListGather", true, 0, 0 },
    { "TensorListGetItem", true, 0, 1 },     { "TensorListConcat", true, 0, 1 },
    { "TensorListConcatV2", true, 0, 1 },    { "TensorListPopBack", true, 1, 1 },
};

/* Files' variants are imported as resources. A list has a rank of 1 or more once it is known. */
typedef struct survey {
    ir_module *module;
    bool **is_list; /* By subgraph and tensor. */
    bool changed;
} survey;

typedef struct place {
    int32_t graph, tensor;
} place;

static plait_tensor *tensor_at(const survey *self, place at)
{
    return &self->module->graphs[at.graph].tensors[at.tensor];
}

static bool is_list(const survey *self, place at)
{
    return at.tensor >= 0 && self->is_list[at.graph][at.tensor];
}

/* A constant stays a variant, since its bytes were not read as elements of any type. */
static void learn(survey *self, place list, plait_dtype dtype, int32_t rank)
{
    if (list.tensor < 0 || tensor_at(self, list)->constant)
        return;
    plait_tensor *declared = tensor_at(self, list);
    const bool is_new = declared->dtype == PLAIT_RESOURCE && !is_list(self, list);
    if (!is_new && !is_list(self, list))
        return;
    self->is_list[list.graph][list.tensor] = true;
    self->changed |= is_new;
    if (declared->dtype == PLAIT_RESOURCE && dtype != PLAIT_RESOURCE) {
        declared->dtype = dtype;
        self->changed = true;
    }
    if (!declared->rank && rank > 0 && rank <= PLAIT_MAX_RANK) {
        declared->rank = rank;
        declared->open_dims = (uint8_t)((1U << rank) - 1);
        self->changed = true;
    }
}

static void unite(survey *self, place a, place b)
{
    if (is_list(self, a))
        learn(self, b, tensor_at(self, a)->dtype, tensor_at(self, a)->rank);
    if (is_list(self, b))
        learn(self, a, tensor_at(self, b)->dtype, tensor_at(self, b)->rank);
}

static place operand(int32_t graph, ir_list list, int32_t i)
{
    return (place){ graph, i < list.count ? list.at[i] : -1 };
}

/* Its lists are its first input and its first output, where those are variants. */
static void visit_list_operator(survey *self, int32_t graph, const ir_node *node, const char *name)
{
    plait_dtype dtype = PLAIT_RESOURCE;
    int32_t rank = 0;
    for (size_t i = 0; i < COUNT_OF(element_places); i++) {
        const struct element_place *row = &element_places[i];
        const place element = operand(graph, row->is_output ? node->out : node->in, row->position);
        if (element.tensor < 0 || strcmp(row->name, name) != 0)
            continue;
        const plait_tensor *declared = tensor_at(self, element);
        dtype = declared->dtype;
        rank = tensor_has_open_rank(declared) ? 0 : declared->rank + row->further_axes;
    }
    const place read = operand(graph, node->in, 0), written = operand(graph, node->out, 0);
    learn(self, read, dtype, rank);
    learn(self, written, dtype, rank);
    unite(self, read, written);
}

static void unite_all(survey *self, int32_t graph, ir_list ours, int32_t callee, ir_list theirs)
{
    for (int32_t i = 0; i < ours.count; i++)
        unite(self, operand(graph, ours, i), operand(callee, theirs, i));
}

static void visit_call(survey *self, int32_t graph, const ir_node *node, int32_t which)
{
    const int32_t callee = node->attrs.subgraph[which];
    if (callee < 0 || callee >= self->module->graph_count)
        return;
    const int32_t skipped = node->op == PLAIT_OP_IF && node->in.count;
    const ir_graph *called = &self->module->graphs[callee];
    unite_all(self, graph, (ir_list){ node->in.count - skipped, node->in.at + skipped }, callee,
              called->in);
    unite_all(self, graph, node->out, callee, called->out);
    if (node->op == PLAIT_OP_WHILE)
        unite_all(self, graph, node->in, graph, node->out);
}

static const char *list_operator_name(const ir_node *node)
{
    const char *name = tensorflow_name(node);
    return name && strstr(name, "TensorList") ? name : NULL;
}

static plait_status visit_graph(survey *self, importer *from, int32_t graph)
{
    const ir_graph *within = &self->module->graphs[graph];
    for (const ir_node *node = within->nodes; node < within->nodes + within->node_count; node++) {
        PLAIT_TRY(import_spend(from, 1 + (uint64_t)node->in.count + (uint64_t)node->out.count));
        if (list_operator_name(node))
            visit_list_operator(self, graph, node, list_operator_name(node));
        for (int32_t which = 0; which < ir_subgraph_count(node->op); which++)
            visit_call(self, graph, node, which);
    }
    return PLAIT_OK;
}

static bool has_lists(const ir_module *module)
{
    for (int32_t graph = 0; graph < module->graph_count; graph++)
        for (int32_t i = 0; i < module->graphs[graph].node_count; i++)
            if (list_operator_name(&module->graphs[graph].nodes[i]))
                return true;
    return false;
}

plait_status declare_tensor_lists(decomposer *owner)
{
    ir_module *module = owner->module;
    survey self = { module, .changed = true };
    if (!has_lists(module))
        return PLAIT_OK;
    IMPORT_NEW(owner->importer, self.is_list, module->graph_count);
    for (int32_t graph = 0; graph < module->graph_count; graph++)
        IMPORT_NEW(owner->importer, self.is_list[graph], module->graphs[graph].tensor_count);
    while (self.changed) {
        self.changed = false;
        for (int32_t graph = 0; graph < module->graph_count; graph++)
            PLAIT_TRY(visit_graph(&self, owner->importer, graph));
    }
    /* Any type serves a list whose elements nothing reads or writes. */
    for (int32_t graph = 0; graph < module->graph_count; graph++)
        for (int32_t i = 0; i < module->graphs[graph].tensor_count; i++)
            if (self.is_list[graph][i])
                learn(&self, (place){ graph, i }, PLAIT_F32, 0);
    return PLAIT_OK;
}
