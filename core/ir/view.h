/* A constant's elements as strides through its stored bytes, so that reordering them is free. */
#ifndef IR_VIEW_H
#define IR_VIEW_H

#include <plait/base.h>

/* As plait_constant.dtype: the float32 constant is read through its view. */
#define STORED_AS_VIEW PLAIT_U32

/* The offset and the strides count elements, which may have any alignment. */
typedef struct plait_view {
    plait_dtype dtype;
    int32_t rank;
    int32_t dim[PLAIT_MAX_RANK];
    ptrdiff_t stride[PLAIT_MAX_RANK];
    ptrdiff_t offset;
} plait_view;

plait_view view_dense(plait_dtype dtype, int32_t rank, const int32_t *dim);
/* A view with the constant tensor's own axes, if its storage has one. */
bool view_of_constant(const plait_tensor *tensor, plait_view *view);
/* The same elements in the same order, with as few axes as possible, but at least one. */
plait_view view_simplest(const plait_view *view);
/* Copies `count` elements from `first` on, in the row-major order of a merged view. */
void view_gather(const plait_view *view, const void *data, size_t first, size_t count, void *to);

#endif
