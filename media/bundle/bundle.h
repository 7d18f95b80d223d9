#ifndef MEDIA_BUNDLE_BUNDLE_H
#define MEDIA_BUNDLE_BUNDLE_H

#include "media/library.h"

enum { MAX_MEMBERS = 4096 };

typedef struct bundle_member {
    const char *name;
    bool is_model;
    span content;           /* Of a zip's member, NULL until it is unpacked. */
    const zip_listing *zip; /* With `index`, where it is packed. */
    size_t index;
} bundle_member;

struct plait_bundle {
    arena pool;
    const char *path;
    uint64_t unpacked_bytes, max_bytes;
    size_t count;
    bundle_member *members; /* With room for MAX_MEMBERS. */
};

/* members.c */
plait_status bundle_add(plait_bundle *bundle, bundle_member member, plait_error *err);
/* Adds the files of a zip, and of each .task within it. */
plait_status bundle_add_zip(plait_bundle *bundle, span file, plait_error *err);
/* Makes `member->content` valid. */
plait_status bundle_unpack(plait_bundle *bundle, bundle_member *member, plait_error *err);
/* Whatever the letters' case. */
bool ends_with(const char *text, const char *end);

/* litertlm.c */
plait_status bundle_add_sections(plait_bundle *bundle, span file, plait_error *err);

/* package.c: the member that is an nnpackage's manifest, or NULL; and that package's model. */
const bundle_member *package_manifest(const plait_bundle *bundle);
plait_status package_open(plait_bundle *bundle, const bundle_member *manifest,
                          const plait_settings *settings, plait_model **model, plait_error *err);

#endif
