/* Where the C++ classes send the reason for a failure. */
#ifndef PLAIT_LITERT_ERROR_REPORTER_H
#define PLAIT_LITERT_ERROR_REPORTER_H

#include <cstdarg>
#include <cstdio>

namespace tflite {

class ErrorReporter {
public:
    virtual ~ErrorReporter() = default;
    virtual int Report(const char *format, va_list arguments) = 0;

    int Report(const char *format, ...)
    {
        va_list arguments;
        va_start(arguments, format);
        const int result = Report(format, arguments);
        va_end(arguments);
        return result;
    }
};

struct StderrReporter : ErrorReporter {
    using ErrorReporter::Report;

    int Report(const char *format, va_list arguments) override
    {
        std::fputs("ERROR: ", stderr);
        const int length = std::vfprintf(stderr, format, arguments);
        std::fputc('\n', stderr);
        return length;
    }
};

/* It is never destroyed, so static objects may use it to the end. */
inline ErrorReporter *DefaultErrorReporter()
{
    static ErrorReporter *const reporter = new StderrReporter;
    return reporter;
}

namespace detail {

/* A TfLiteReporterFunction whose data is an ErrorReporter. */
inline void ReportTo(void *reporter, const char *format, va_list arguments)
{
    static_cast<ErrorReporter *>(reporter)->Report(format, arguments);
}

}
}

#define TF_LITE_REPORT_ERROR(reporter, ...) \
    static_cast<tflite::ErrorReporter *>(reporter)->Report(__VA_ARGS__)

#endif
