/* The best known tiling for each kernel: the tuner's, or else the one that is estimated to be
 * fastest. Both are kept in the disk cache. Layers with equal shapes share an entry. */
#ifndef ACL_CL_BOOK_H
#define ACL_CL_BOOK_H

#include "acl_cl/device/device.h"
#include "acl_cl/product/choices.h"

typedef enum problem_kind { PROBLEM_PRODUCT, PROBLEM_BLOCK, PROBLEM_DEPTHWISE } problem_kind;

/* A kernel whose time decides something. A depthwise convolution has no tiling to choose, but its
 * time decides whether it is fused. */
typedef struct problem {
    problem_kind kind;
    block parts; /* A product is `project`. */
    size_t left_loads;
} problem;

/* Everything that a problem's tilings and their times depend on, but for the device. */
typedef struct problem_key {
    size_t values[32];
} problem_key;

typedef struct book_record {
    tiling tiling;
    double seconds; /* Infinite if no tiling fits the device. */
    bool measured;
} book_record;

typedef struct book_entry {
    struct book_entry *next;
    problem problem;
    problem_key key;
    book_record best;
    tiling
        chosen; /* What kernels are written with: the best, unless the tuner is trying another. */
    struct trials *trials; /* The tuner's. */
} book_entry;

/* The caller sets the first three members, zeroes the rest, and releases `pool` at the end. */
typedef struct book {
    plait_device *device;
    kw_limits limits;
    bool fp16;
    arena pool;
    book_entry *entries;
} book;

plait_status book_find(book *known, const problem *wanted, book_entry **entry, plait_error *err);
/* Puts an entry's best record in the disk cache. */
void book_save(book *known, const book_entry *entry);

void problem_choices(const problem *p, const kw_limits *limits, chooser to);

#endif
