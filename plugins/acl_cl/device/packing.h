/* The layouts of kw_packed_fields and kw_packed_fragments, in host memory. */
#ifndef ACL_CL_PACKING_H
#define ACL_CL_PACKING_H

#include "acl_cl/writer/memory.h"

typedef struct packed_weights {
    const void *data; /* NULL if memory has run out. */
    size_t bytes;
} packed_weights;

packed_weights pack_fields(arena *pool, const kw_constant *constant);
packed_weights pack_fragments(arena *pool, const plait_host *host, const kw_constant *constant);

#endif
