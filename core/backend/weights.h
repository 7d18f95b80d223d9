/* Objects that the programs of one backend share, counted by who holds them. */
#ifndef BACKEND_WEIGHTS_H
#define BACKEND_WEIGHTS_H

#include "backend/backend.h"

struct plait_weights {
    backend *owner;
    arena *pool; /* The program's. Releasing it lets go of the objects. */
};

/* As plait_host.share. */
plait_status weights_share(plait_weights *weights, const plait_recipe *recipe, void **object,
                           plait_error *err);

#endif
