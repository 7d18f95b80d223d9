#include "kit/element.h"

#include <math.h>

/* X(type, C type, least, greatest). The bounds of int64 are the nearest that a double holds. */
#define INTEGERS(X)                             \
    X(PLAIT_BOOL, uint8_t, 0, 1)                \
    X(PLAIT_I8, int8_t, INT8_MIN, INT8_MAX)     \
    X(PLAIT_U8, uint8_t, 0, UINT8_MAX)          \
    X(PLAIT_I16, int16_t, INT16_MIN, INT16_MAX) \
    X(PLAIT_I32, int32_t, INT32_MIN, INT32_MAX) \
    X(PLAIT_I64, int64_t, -0x1p63, 0x1p63 - 1024)

bool kit_is_float(plait_dtype dtype)
{
    return dtype == PLAIT_F32 || dtype == PLAIT_F16 || dtype == PLAIT_C64;
}

bool kit_has_scales(plait_dtype dtype)
{
    return dtype == PLAIT_I8 || dtype == PLAIT_U8 || dtype == PLAIT_I16;
}

kit_bounds kit_bounds_of(plait_dtype dtype)
{
#define BOUNDS(type, c_type, low, high) \
    case type:                          \
        return (kit_bounds){ low, high };
    switch (dtype) {
        INTEGERS(BOUNDS)
    case PLAIT_I4:
        return (kit_bounds){ -8, 7 };
    default:
        return (kit_bounds){ -INFINITY, INFINITY };
    }
}

static void store_nibble(uint8_t *bytes, size_t index, int value)
{
    const unsigned shift = index % 2 * 4;
    bytes[index / 2] = (uint8_t)((bytes[index / 2] & ~(15U << shift)) | (value & 15U) << shift);
}

void kit_store(plait_dtype dtype, void *data, size_t index, double value)
{
#define STORE(type, c_type, low, high)                                   \
    case type:                                                           \
        ((c_type *)data)[index] = (c_type)rint(CLAMP(value, low, high)); \
        break;
    switch (dtype) {
        INTEGERS(STORE)
    case PLAIT_I4:
        store_nibble(data, index, (int)rint(CLAMP(value, -8, 7)));
        break;
    case PLAIT_F16:
        ((uint16_t *)data)[index] = half_from_float((float)value);
        break;
    default:
        ((float *)data)[index] = (float)value;
    }
}
