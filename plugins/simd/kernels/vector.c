#include "simd/kernels/tables.h"

const vector_kernels ISA_NAME(vector) = {
    .map_forms = ISA_NAME(map_forms),
    .map_lanes = ISA_NAME(map_lanes),
    .map_by_row = ISA_NAME(map_by_row),
    .wide = &ISA_NAME(wide),
    .fold = ISA_NAME(fold),
    .row = ISA_NAME(row),
    .move = &ISA_NAME(move),
    .product = &ISA_NAME(product),
    .matvec = &ISA_NAME(matvec),
    .tiny_product = ISA_NAME(tiny_product),
    .signal = &ISA_NAME(signal),
    .rank = &ISA_NAME(rank),
};
