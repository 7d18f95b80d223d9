/* Writing one kernel for some groups that follow one another. */
#ifndef ACL_CL_LAUNCH_H
#define ACL_CL_LAUNCH_H

#include "acl_cl/fusion/kernels.h"

typedef struct group_writer {
    arena *pool;
    const fusion_input *input;
    kernel_list *list;
    const fusion *plan;
    const group *group; /* The first. */
} group_writer;

void launch_begin(const group_writer *g, kw_writer *kw);
/* Makes the kernel compute another group from here on. */
void launch_enter(const group_writer *g, kw_writer *kw, const group *next);
/* The kernel is named after `named`'s operator, which `detail` follows. */
plait_status launch_end(const group_writer *g, kw_writer *kw, const group *named,
                        const char *detail, tuning_entry *entry, plait_error *err);
/* The kernel that fills the first group's workspace, if it needs one. */
plait_status write_prepass(const group_writer *g, plait_error *err);
const char *describe_tiling(kw_writer *kw, const problem *p, const tiling *t);

/* Each of these looks for its pattern at g->group. If that is there, it writes the kernels and sets
 * `written` to the number of groups that they compute; otherwise to 0. */

/* excite.c: two products of few rows, perhaps after a mean over pixels. */
plait_status write_excitation(const group_writer *g, size_t *written, plait_error *err);
/* projections.c: the matrix products that read one tensor, perhaps after the norm that makes it. */
plait_status write_projections(const group_writer *g, size_t *written, plait_error *err);

#endif
