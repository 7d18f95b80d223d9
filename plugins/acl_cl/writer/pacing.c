#include "acl_cl/writer/pacing.h"

#include <math.h>

/* Of the watchdog's time: what a launch aims for, and the most that it may be estimated to take. */
static const double USUAL_SHARE = 0.1, GREATEST_SHARE = 0.5;
/* For a work-item with too few others beside it to hide its waiting: 10 cycles at 500 MHz. */
static const double LONE_STATEMENT_SECONDS = 20e-9;

double kw_submission_seconds(const kw_limits *limits)
{
    return USUAL_SHARE * limits->watchdog_seconds;
}

static size_t steps_per_turn(const kw_writer *kw, size_t turns)
{
    return divide_up(kw->steps, turns);
}

kw_pacing kw_pacing_of(const kw_writer *kw)
{
    const kw_limits *limits = &kw->context->limits;
    kw_pacing pacing = { .turns = 1, .launch_groups = kw->group_count };
    if (!kw->group_count || isinf(limits->watchdog_seconds))
        return pacing;
    const double allowed = kw_submission_seconds(limits);
    double alone = kw->work * LONE_STATEMENT_SECONDS;
    double group = kw->work * (double)kw->group_size / limits->unit.statements_per_second;
    if (kw->steps) {
        const double fitting = (double)kw->steps * fmin(allowed / fmax(alone, group), 1);
        pacing.turns = divide_up(kw->steps, MAX((size_t)fitting, 1));
        const double share = (double)steps_per_turn(kw, pacing.turns) / (double)kw->steps;
        alone *= share;
        group *= share;
    }
    const double per_unit = fmax(floor(allowed / group), 1);
    pacing.launch_groups = (size_t)fmin(per_unit * (double)limits->units, (double)kw->group_count);
    pacing.launch_seconds =
        fmax(alone, group * (double)divide_up(pacing.launch_groups, limits->units));
    return pacing;
}

/* get_group_id takes no account of a launch's offset. */
const char *kw_place_in_launches(kw_writer *kw, kw_pacing pacing)
{
    if (!kw->uses_group_id)
        return "";
    const bool is_whole = pacing.turns == 1 && pacing.launch_groups == kw->group_count;
    const char *number =
        is_whole
            ? "get_group_id(0)"
            : kw_format(kw, "(uint)(get_group_id(0) + get_global_offset(0) / %zu)", kw->group_size);
    if (!kw->steps)
        return kw_format(kw, "    const int group_id = %s;\n", number);
    if (pacing.turns == 1)
        return kw_format(kw, "    const int group_id = %s, first_step = 0, end_step = %zu;\n",
                         number, kw->steps);
    const size_t steps = steps_per_turn(kw, pacing.turns);
    return kw_format(kw,
                     "    const int group_id = %s %% %zu;\n"
                     "    const int first_step = %s / %zu * %zu;\n"
                     "    const int end_step = min(first_step + %zu, %zu);\n",
                     number, kw->group_count, number, kw->group_count, steps, steps, kw->steps);
}

plait_status kw_check_pacing(const kw_limits *limits, kw_pacing pacing, plait_error *err)
{
    if (pacing.launch_seconds <= GREATEST_SHARE * limits->watchdog_seconds)
        return PLAIT_OK;
    return plait_fail(err, PLAIT_UNSUPPORTED,
                      "one work-group might take %d ms, and the system may kill a launch after %d",
                      (int)fmin(pacing.launch_seconds * 1e3, INT32_MAX),
                      (int)(limits->watchdog_seconds * 1e3));
}
