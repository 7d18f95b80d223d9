/* A model opened as the command line asks, with its inputs. `pool` owns all of it. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "data/array.h"
#include "media/file.h"
#include "media/model/labels.h"
#include "options.h"
#include "show/json.h"

#include <plait/inspect.h>

typedef struct input {
    const char *path; /* NULL unless a file was given, and then so is the rest. */
    array values;
    const char *origin; /* How the file was read, for people. */
    /* Of a photo. Its samples are kept only for --draw. */
    const plait_photo *photo;
    const struct placement *placed;
    plait_vision *vision;
    /* Of a recording. `values` hold this window. */
    plait_recording *recording;
    plait_window window;
} input;

typedef struct job {
    arena *pool;
    const options *given;
    const char *model_path;
    plait_settings *settings;
    plait_model *model;
    plait_session *session;
    input *inputs; /* One for each of the session's. */
    /* Once labels_load has been called. `given_labels` is NULL if they are the model's own. */
    label_list labels;
    const plait_labels *given_labels;
    size_t ssd_classes;
    bool failed;
} job;

/* Prints a warning, unless it was the last one too. */
void job_warn(const char *message);
/* Makes a failure the options' fault rather than a file's, so that other files are not tried. */
plait_status job_blame_options(plait_error *err);

/* The settings that the flags make, each as "section.key=value". Ends with NULL. */
const char *const *job_assignments(const job *work);

/* Starting a session first reads the settings and opens the model, if those are still to do. */
plait_status job_configure(job *work, plait_error *err);
plait_status job_start_session(job *work, plait_error *err);

/* Resizes the session's inputs to those of `work->inputs`, as far as the model or --resize allows,
 * and prepares. */
plait_status job_prepare(job *work, plait_error *err);
array job_output(const job *work, size_t index);

plait_status job_report_backends(job *work, cJSON **report, plait_error *err);
plait_status job_report_model(job *work, cJSON **report, plait_error *err);
plait_status job_report_plan(job *work, cJSON **report, plait_error *err);
/* Prints `report` as JSON if that was asked for, and otherwise through `show`. */
void job_print(const job *work, const cJSON *report,
               void (*show)(const job *work, const cJSON *report, FILE *stream));

/* Fails if writing `path` would destroy a file that the job reads. */
plait_status job_check_target(const job *work, const char *path, plait_error *err);
plait_status job_write_text(const job *work, const char *path, const char *text, plait_error *err);

#endif
