#ifndef KIT_COMPARE_H
#define KIT_COMPARE_H

#include "kit/guard.h"
#include "kit/session.h"

/* Runs once from the first state, on new guarded buffers, and checks every output. */
plait_status kit_run_and_check(const kit_session *opened, kit_guarded_end end, plait_error *err);

#endif
