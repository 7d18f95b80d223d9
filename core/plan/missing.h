/* One message for all the operators that nothing can run. */
#ifndef PLAN_MISSING_H
#define PLAN_MISSING_H

#include "passes/routine.h"
#include "plan/choices.h"

enum { MISSING_MAX_KINDS = 48 };

/* Zeroed, it is empty. */
typedef struct missing {
    int32_t kind_count;
    bool overflowed;
    struct missing_kind {
        const routine_node *first;
        int32_t count;
        char why[384];
    } kinds[MISSING_MAX_KINDS];
} missing;

/* Returns where to explain a kind of operator that was not yet listed, else NULL. */
struct missing_kind *missing_add(missing *self, const routine_node *node);
void missing_explain(struct missing_kind *kind, const char *backend_name, const char *reason);
/* PLAIT_OK if the list is empty. */
plait_status missing_report(const missing *self, const char *hint, plait_error *err);

/* Looks in a routine and all that it runs for custom operators that no backend supplies, and for
 * builtins that plait lacks. It needs no shapes, so it sees past every cut. */
plait_status missing_check(const lowering *lowered, const routine *entry, const choices *from,
                           plait_error *err);

#endif
