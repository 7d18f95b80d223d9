/* The functions that a model defines. Each call is replaced by the function's nodes. */
#include "import/onnx/reader.h"

#include <inttypes.h>

enum { OLDEST_OPSET = 7, NEWEST_OPSET = 29 };

/* Leaves `opset` alone if the standard operators are not among those imported. */
plait_status read_opset(onnx_reader *reader, wire_span message, uint32_t field, int32_t *opset)
{
    EACH_FIELD (each, message, field) {
        const wire_span domain = wire_find(each.span, OPSET_DOMAIN).span;
        const uint64_t version = wire_find(each.span, OPSET_VERSION).bits;
        if (domain.bytes && !wire_is(domain, "ai.onnx"))
            continue;
        if (version < OLDEST_OPSET || version > NEWEST_OPSET)
            return plait_fail(reader->err, PLAIT_UNSUPPORTED,
                              "the model uses ONNX opset %" PRIu64 ", and plait reads %d to %d",
                              version, OLDEST_OPSET, NEWEST_OPSET);
        *opset = (int32_t)version;
    }
    return PLAIT_OK;
}

plait_status list_functions(onnx_reader *reader, wire_span model)
{
    EACH_FIELD (each, model, MODEL_FUNCTIONS) {
        named *first, *added;
        PLAIT_TRY(
            name_add(reader, SPACE_OF_FUNCTIONS, wire_find(each.span, FUNCTION_NAME).span, &first));
        ARENA_NEW(&reader->scratch, added, 1, reader->err);
        *added = (named){ .content = each.span, .next = first->next };
        first->next = added;
    }
    return PLAIT_OK;
}

static bool agree(wire_span a, uint32_t a_field, wire_span b, uint32_t b_field)
{
    return wire_equal(wire_find(a, a_field).span, wire_find(b, b_field).span);
}

wire_span find_function(const onnx_reader *reader, wire_span node)
{
    const named *first = name_find(reader, SPACE_OF_FUNCTIONS, wire_find(node, NODE_OPERATOR).span);
    for (const named *each = first ? first->next : NULL; each; each = each->next)
        if (agree(each->content, FUNCTION_DOMAIN, node, NODE_DOMAIN) &&
            agree(each->content, FUNCTION_OVERLOAD, node, NODE_OVERLOAD))
            return each->content;
    return (wire_span){ 0 };
}

plait_status inline_function(scope *within, wire_span function, const file_node *call, ir_list out)
{
    onnx_reader *reader = within->reader;
    file_node with_defaults = *call;
    scope body;
    PLAIT_TRY(import_spend(reader->importer, function.bytes));
    PLAIT_TRY(read_attributes(within, function, FUNCTION_DEFAULTS, &with_defaults));
    PLAIT_TRY(scope_open(within, within->graph, &body));
    PLAIT_TRY(read_opset(reader, function, FUNCTION_OPSETS, &body.opset));
    body.call = &with_defaults;
    int32_t given = 0, taken = 0;
    EACH_FIELD (each, function, FUNCTION_INPUTS)
        PLAIT_TRY(scope_define(&body, each.span,
                               given < call->in.count ? call->in.at[given++] : NO_TENSOR));
    PLAIT_TRY(read_nodes(&body, function, FUNCTION_NODES));
    EACH_FIELD (each, function, FUNCTION_OUTPUTS) {
        if (taken == out.count)
            break;
        PLAIT_TRY(scope_find(&body, each.span, &out.at[taken]));
        if (out.at[taken++] == NO_TENSOR)
            return BAD_MODEL(reader->err, "the function's output '%.*s' is absent",
                             SHOWN(each.span));
    }
    if (taken < out.count)
        return BAD_MODEL(reader->err, "the function has only %d outputs", taken);
    return PLAIT_OK;
}
