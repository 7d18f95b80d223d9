/* A classifier's accuracy over a folder for each class. */
#ifndef CLI_EVAL_EVAL_H
#define CLI_EVAL_EVAL_H

#include "input/files.h"

typedef struct data_set {
    file_list files;
    size_t folder_count;
    const char **folders; /* In the order of their names. */
    size_t *folder_of;    /* For each file. */
} data_set;

/* How one model, with its settings, did on one file. */
typedef struct verdict {
    bool scored;
    size_t place;       /* How many classes came before the right one. */
    const char *chosen; /* The name of the best class. */
} verdict;

typedef struct contender {
    const char *name;
    verdict *verdicts;
    double median_ms;
} contender;

/* classes.c */
plait_status data_set_read(arena *pool, const char *folder, data_set *set, plait_error *err);
/* The class of each folder, among `classes`. `shift` goes from a class to its label. */
plait_status data_set_match(const job *work, const data_set *set, size_t classes, ptrdiff_t shift,
                            size_t *class_of, plait_error *err);

/* score.c: `work` has a session and its labels. What `result` points to lies in its pool. */
plait_status contender_score(job *work, const data_set *set, contender *result, plait_error *err);

/* report.c: of the files that every contender scored. */
cJSON *eval_report(arena *pool, const data_set *set, const contender *contenders, size_t count);
void eval_show(const job *work, const cJSON *report, FILE *stream);

#endif
