/* Constant matrices that keep their few bits on the device: int4 and int2, any with a scale for
 * each block, and GGML's. As weights, a matrix has a row for each column of the product. */
#ifndef ACL_CL_LOW_BIT_H
#define ACL_CL_LOW_BIT_H

#include "acl_cl/writer/memory.h"

bool is_low_bit(const plait_tensor *w);
/* Whether a sum of its integers would mean nothing, or it has been dequantised. */
bool low_bit_is_real(const plait_tensor *w);

/* Element `k` of four neighbouring rows: as reals, or else as integers less their zero point. */
kw_value low_bit_column(kw_writer *kw, const plait_tensor *w, kw_index row, kw_index k);
/* One element of a row, or an aligned quad of them, as reals. */
kw_value low_bit_row(kw_writer *kw, const plait_tensor *w, kw_index row, kw_index k, int lanes);

#endif
