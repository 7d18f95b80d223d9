/* What precedes the elements of a .npy file: a magic string, a version and a Python dictionary. */
#ifndef CLI_DATA_NPY_HEADER_H
#define CLI_DATA_NPY_HEADER_H

#include "media/file.h"

#define NPY_MAGIC "\x93NUMPY"

typedef struct npy_header {
    plait_tensor tensor;
    size_t item_bytes;
    bool unicode; /* Strings of UCS-4, not of bytes. */
    bool big_endian, fortran_order;
} npy_header;

/* On success `elements` is known to hold all that the header promises. */
plait_status npy_header_parse(span content, npy_header *header, span *elements, plait_error *err);
/* Reads `tensor` and `item_bytes`. */
plait_status npy_header_format(arena *pool, const npy_header *header, span *text, plait_error *err);

#endif
