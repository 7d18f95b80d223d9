/* Where the reason for a failure goes. */
#ifndef LITERT_REPORT_H
#define LITERT_REPORT_H

#include <plait/error.h>
#include <tensorflow/lite/c/c_api.h>

/* Zeroed, it prints on standard error. */
typedef struct reporter {
    TfLiteReporterFunction *function;
    void *user_data;
} reporter;

/* Returns kTfLiteError. */
__attribute__((format(printf, 2, 3))) TfLiteStatus report(const reporter *to, const char *format,
                                                          ...);

/* Reports `err` if `status` is a failure, and gives LiteRT's code for it. */
static inline TfLiteStatus translate(const reporter *to, plait_status status,
                                     const plait_error *err)
{
    if (status == PLAIT_OK)
        return kTfLiteOk;
    (void)report(to, "%s", err->message);
    if (status == PLAIT_UNSUPPORTED)
        return kTfLiteUnresolvedOps;
    return status == PLAIT_CANCELLED ? kTfLiteCancelled : kTfLiteError;
}

/* For plait_settings_log. Warnings belong to a model, which may outlive any reporter. If a delegate
 * has `asked_for` backends, the news that one is skipped is a warning too. */
void print_warning(void *asked_for, plait_log_level level, const char *message);

#endif
