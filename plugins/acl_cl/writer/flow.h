/* Launch shapes, loops, and work-items that cooperate. Nothing here assumes a warp width. */
#ifndef ACL_CL_WRITER_FLOW_H
#define ACL_CL_WRITER_FLOW_H

#include "acl_cl/writer/accumulator.h"

/* Each kernel begins with one of kw_items, kw_groups and kw_teams. */

/* Launches `count` independent work-items, and returns which one this is. */
kw_index kw_items(kw_writer *kw, size_t count);

typedef struct kw_group {
    kw_index id, member;
    size_t size;
} kw_group;
kw_group kw_groups(kw_writer *kw, size_t count, size_t size);
/* Every member must reach it. It orders their use of local memory. */
void kw_barrier(kw_writer *kw);
/* The same for global memory. */
void kw_global_barrier(kw_writer *kw);

/* Each of these opens a block for kw_end to close. */

/* `condition` may be NULL, which means true. */
void kw_if(kw_writer *kw, const char *condition);
/* Counts from 0, with the body repeated `unroll` times in each round. */
kw_index kw_for(kw_writer *kw, size_t count, size_t unroll);
/* The same for the outermost loop of a kernel of kw_groups, if each step leaves all that the next
 * needs in global memory. A long one is then shared among several launches. */
kw_index kw_for_steps(kw_writer *kw, size_t count);
/* The largest `unroll` up to `most` that divides the count. Given another, LLVM may unroll the
 * whole loop, which takes PoCL a minute for 1,000 rounds. */
size_t kw_even_unroll(size_t count, size_t most);
kw_index kw_unrolled(kw_writer *kw, size_t count);
/* Shares [0, count) among `size` work-items, of which this is `member`. */
kw_index kw_for_share(kw_writer *kw, size_t count, kw_index member, size_t size, size_t unroll);
/* The same, but every work-item goes round as often, so that its loads can be in flight together.
 */
typedef struct kw_guarded {
    kw_index index;
    const char *exists; /* NULL if it always does. */
} kw_guarded;
kw_guarded kw_for_part(kw_writer *kw, size_t count, kw_index member, size_t size, size_t unroll);

/* The work-items that share one row of a reduction. There may be just one. */
typedef struct kw_team {
    kw_index row, member;
    size_t length, size;
    const char *active; /* False for the spare teams of the last group, which repeat a row. */
    kw_index first_slot;
    size_t slot_stride;
} kw_team;

/* `rows_adjacent` says that memory runs across the rows rather than along them. */
kw_team kw_teams(kw_writer *kw, size_t rows, size_t length, bool rows_adjacent);
/* How many members kw_teams would give each. */
size_t kw_team_size(const kw_limits *limits, size_t rows, size_t length, bool rows_adjacent);
/* The most elements of the row that one member takes. */
size_t kw_team_share(const kw_team *team);
/* Opens a loop over this member's share of the row. */
kw_index kw_team_for(kw_writer *kw, const kw_team *team);
/* Combines the members' scalars by a formula of $0 and $1, and gives each member the result. */
kw_value kw_team_reduce(kw_writer *kw, const kw_team *team, kw_value own, const char *formula);
/* Each member of a team of several takes in the scalars of those before it. */
void kw_team_scan(kw_writer *kw, const kw_team *team, kw_value own, const kw_accumulator *into);
/* Opens a block that runs once for each row. */
void kw_team_leader(kw_writer *kw, const kw_team *team);

#endif
