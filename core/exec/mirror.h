/* A tensor's second home, on a device. Its value moves only when the other side asks for it, so
 * what one device both writes and reads never crosses the bus. */
#ifndef EXEC_MIRROR_H
#define EXEC_MIRROR_H

#include "backend/backend.h"
#include "passes/draft.h"

/* Zeroed, it has no memory, and the first device to use the tensor gives it some. */
typedef struct mirror {
    const backend *device;
    plait_device_buffer *memory;
    size_t bytes;
    enum { ON_HOST, ON_BOTH, ON_DEVICE } value; /* Where the tensor's latest value is. */
    bool host_reads;   /* It did so since the last write, and so will probably want the next too. */
    size_t bytes_read; /* Last time. Tensors of several sizes may share an application's buffer. */
} mirror;

/* Makes it hold `bytes` at least. Growing loses the contents. */
plait_status mirror_reserve(mirror *self, const backend *device, size_t bytes, plait_error *err);
void mirror_free(mirror *self);
/* Gives a failure of one of the device's buffer calls its status and the backend's name. */
plait_status mirror_check(const mirror *self, plait_status status, plait_error *err);

/* Each makes sure that the latest value is at `data`, or in the mirror's memory if it has any. */
plait_status live_to_host(const live_tensor *live, plait_error *err);
plait_status live_to_device(const live_tensor *live, plait_error *err);
/* Of the size of `from`, and within the device where both can be there. */
plait_status live_copy(const live_tensor *to, const live_tensor *from, plait_error *err);

/* What a partition does with a bound tensor. */
typedef enum access_kind { ACCESS_READ, ACCESS_UPDATE, ACCESS_WRITE } access_kind;

/* Before a partition on `user` runs, with a tensor that has a mirror. */
plait_status live_lend(const live_tensor *live, const backend *user, access_kind access,
                       plait_resident *lent, plait_error *err);
/* After it. */
void live_take_back(const live_tensor *live, access_kind access, plait_resident lent,
                    bool succeeded);
/* For a variable that has just been assigned. */
plait_status live_keep_state(const live_tensor *variable, plait_error *err);

#endif
