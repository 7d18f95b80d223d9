/* What `plait run` says of one set of inputs, and the files that it writes for them. */
#ifndef CLI_RESULT_RESULT_H
#define CLI_RESULT_RESULT_H

#include "job.h"

/* result.c: runs, and fills `report`. Either path may be NULL. */
plait_status result_find(job *work, const char *output_folder, const char *drawing, cJSON *report,
                         plait_error *err);

/* tensors.c: add `inputs` and `outputs` to `report`. */
void describe_inputs(const job *work, cJSON *report);
void describe_outputs(const job *work, const array *outputs, cJSON *report);

/* scene.c: adds what the model saw in a photo, and draws it. `scene` is NULL if there is none. */
plait_status describe_scene(const job *work, const char *drawing, cJSON *report,
                            const plait_scene **scene, plait_error *err);

/* show.c: in full, and in brief for one of many files. */
void result_show(const job *work, const cJSON *report, FILE *stream);
void result_show_briefly(const job *work, const cJSON *report, FILE *stream);

#endif
