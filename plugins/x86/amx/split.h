/* The matrix unit multiplies bfloat16, which has too few bits for a whole network. So a float is
 * *split* in two: its upper 16 bits, and the rest. Three products of those keep about 16 bits.
 *
 * A *step* is 32 floats of depth. Split, it has 16 units of upper parts and then 16 of lower ones,
 * and a unit holds the parts of two depths that are 16 apart. */
#ifndef X86_AMX_SPLIT_H
#define X86_AMX_SPLIT_H

#include "simd/ukernels/gemm/gemm.h"

enum { SPLIT_STEP = 32 };

/* Fills the last step with zeros. `to` may be `from`. */
void amx_split_row(char *to, const char *from, size_t depth);
gemm_packer amx_split_columns;

#endif
