/* Moving shapes and data between a session's ports and its frame. A function that has to copy sets
 * `copied`, since the next run will then have to as well. */
#ifndef API_EXCHANGE_H
#define API_EXCHANGE_H

#include "api/objects.h"

plait_status exchange_shape_inputs(entry_point *self, plait_error *err);
/* Outputs that the first stage does not give keep their shapes until a run. */
void exchange_shape_outputs(entry_point *self, const stage *first);

/* Lets plugins write straight into the outputs' buffers, unless they could not do so safely.
 * `whole` is the routine's one stage, or NULL if it has more or is not yet planned. */
void exchange_lend_outputs(entry_point *self, const stage *whole);
plait_status exchange_check_room(const port *output, plait_error *err);

plait_status exchange_pass_inputs(plait_session *session, bool *copied, plait_error *err);
plait_status exchange_return_changed_inputs(plait_session *session, bool *copied, plait_error *err);
plait_status exchange_collect_outputs(plait_session *session, bool *copied, plait_error *err);

#endif
