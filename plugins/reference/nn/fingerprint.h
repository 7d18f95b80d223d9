#ifndef REFERENCE_NN_FINGERPRINT_H
#define REFERENCE_NN_FINGERPRINT_H

#include <stddef.h>
#include <stdint.h>

/* The hash that FarmHash defines as Fingerprint64. LSH_PROJECTION's results depend on its bits. */
uint64_t fingerprint(const uint8_t *bytes, size_t count);

#endif
