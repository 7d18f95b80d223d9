/* Float arithmetic that is rounded just as the CPU rounds it, whatever the device lacks. Quantised
 * results depend on its last bit. */
#ifndef ACL_CL_ROUNDING_H
#define ACL_CL_ROUNDING_H

#include "acl_cl/writer/value.h"

/* A product that no compiler can contract with a later sum. */
kw_value rounded_product(kw_writer *kw, kw_value a, kw_value b);
/* a * b + c with one rounding. The operands must be finite and far from the ends of the range. */
kw_value rounded_multiply_add(kw_writer *kw, kw_value a, kw_value b, kw_value c);
/* Of two positive scalars. OpenCL's own division may be 2.5 units in the last place out. */
kw_value rounded_quotient(kw_writer *kw, kw_value a, kw_value b);

typedef struct range_quant {
    kw_value scale, zero_point; /* Both floats. */
} range_quant;

/* The asymmetric case of dynamic_quant_of, which is defined in doubles. It needs those or longs. */
range_quant rounded_range(kw_writer *kw, kw_value low, kw_value high);

#endif
