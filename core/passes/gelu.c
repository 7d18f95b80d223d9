/* GELU from x / 2 * (1 + curve), found by its TANH or ERF. */
#include "passes/formula.h"

#include <math.h>

enum { MAX_STEPS_TO_X = 8 };

/* Exporters write the constants with as few as five or six digits. */
static const double slack = 20;

static bool matches_gelu(formula *self, const polynomial *result, void *context)
{
    const bool approximate = *(const bool *)context;
    const double slope = approximate ? sqrt(M_2_PI) : M_SQRT1_2;
    polynomial argument = { 0 }, wanted = { 0 };
    polynomial_add_term(&argument, (term){ slope, .power[SYMBOL_X] = 1 });
    polynomial_add_term(&argument,
                        (term){ approximate ? slope * 0.044715 : 0, .power[SYMBOL_X] = 3 });
    polynomial_add_term(&wanted, (term){ 0.5, .power[SYMBOL_X] = 1 });
    polynomial_add_term(&wanted, (term){ 0.5, .power = { [SYMBOL_X] = 1, [SYMBOL_CURVE] = 1 } });
    return polynomial_equal(&self->argument, &argument, slack) &&
           polynomial_equal(result, &wanted, 1);
}

/* Every way down from the curve leads through x, so each value on one of them is tried in turn. */
plait_status fuse_gelu(const rewriter *within, draft_node *curve, plait_error *err)
{
    bool approximate = curve->node.op == PLAIT_OP_TANH;
    const draft_node *above = curve;
    for (int step = 0; step < MAX_STEPS_TO_X && above; step++) {
        draft_value *x = first_varying_input(above);
        if (!x || !x->tensor.rank)
            break;
        above = x->writer;
        if (x->readers < 2)
            continue;
        formula self = { .proposal.rewriter = within,
                         .x = x,
                         .rows = plait_element_count(&x->tensor),
                         .columns = 1,
                         .curve = curve,
                         .curve_power = 1 };
        if (!formula_find(&self, matches_gelu, &approximate))
            continue;
        draft_value *result = propose_node(&self.proposal, PLAIT_OP_GELU,
                                           &(plait_attrs){ .approximate = approximate }, x, &x, 1);
        propose_as_whole(&self.proposal);
        return proposal_commit(&self.proposal, result, err);
    }
    return PLAIT_OK;
}
