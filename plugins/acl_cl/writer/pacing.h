/* Keeping each launch far shorter than the time after which a system kills it, from the statements
 * that the writer has counted. */
#ifndef ACL_CL_WRITER_PACING_H
#define ACL_CL_WRITER_PACING_H

#include "acl_cl/writer/writer.h"

/* The estimated time that may be handed to a device at once. */
double kw_submission_seconds(const kw_limits *limits);

/* These three are for kw_finish. */
kw_pacing kw_pacing_of(const kw_writer *kw);
/* The lines that define group_id, first_step and end_step, for a kernel that uses them. */
const char *kw_place_in_launches(kw_writer *kw, kw_pacing pacing);
/* PLAIT_UNSUPPORTED if even one work-group would come near the watchdog. */
plait_status kw_check_pacing(const kw_limits *limits, kw_pacing pacing, plait_error *err);

#endif
