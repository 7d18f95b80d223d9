#include "options.h"

#include "base/number.h"

enum { MAX_THREADS = 256 };

TfLiteInterpreterOptions *TfLiteInterpreterOptionsCreate(void)
{
    return calloc(1, sizeof(TfLiteInterpreterOptions));
}

TfLiteInterpreterOptions *TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions *from)
{
    TfLiteInterpreterOptions *copy = TfLiteInterpreterOptionsCreate();
    if (copy && from) {
        *copy = *from;
        copy->kernels = NULL;
        plait_litert_add_kernels(copy, from);
    }
    return copy;
}

void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions *options)
{
    while (options && options->kernels) {
        named_kernel *newest = options->kernels;
        options->kernels = newest->older;
        free(newest);
    }
    free(options);
}

int threads_for(int asked)
{
    return asked < 0 ? 0 : CLAMP(asked, 1, MAX_THREADS);
}

void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions *options, int32_t threads)
{
    options->threads = threads_for(threads);
}

choice options_choice(const TfLiteInterpreterOptions *options)
{
    choice wanted = options->delegated;
    if (!wanted.threads)
        wanted.threads = options->threads;
    return wanted;
}

void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions *options,
                                         TfLiteOpaqueDelegate *delegate)
{
    if (!options->refusal)
        options->refusal = delegate_apply(delegate, &options->delegated);
}

void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions *options,
                                              TfLiteReporterFunction *function, void *user_data)
{
    options->reporter = (reporter){ function, user_data };
}

TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions *options,
                                                        bool enable)
{
    options->cancellable = enable;
    return kTfLiteOk;
}

void plait_litert_preserve_all_tensors(TfLiteInterpreterOptions *options, bool preserve)
{
    options->preserve_all = preserve;
}

void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions *options, bool enable)
{
    (void)options, (void)enable;
}

void TfLiteInterpreterOptionsSetEnableDelegateFallback(TfLiteInterpreterOptions *options,
                                                       bool enable)
{
    (void)options, (void)enable;
}

void TfLiteInterpreterOptionsSetTelemetryProfiler(TfLiteInterpreterOptions *options,
                                                  struct TfLiteTelemetryProfilerStruct *profiler)
{
    (void)options, (void)profiler;
}

/* Programs often leave all but the four functions unset, so little else is read. */
static void add_kernel(TfLiteInterpreterOptions *options, int code, const char *name,
                       const TfLiteRegistration *given)
{
    name = name ? name : "";
    TfLiteRegistration *kept =
        (TfLiteRegistration *)plait_litert_find_kernel(options, code, *name ? name : NULL);
    if (!kept) {
        named_kernel *added = malloc(sizeof *added + strlen(name) + 1);
        if (!added) {
            options->refusal = "out of memory";
            return;
        }
        added->older = options->kernels;
        memcpy(added->name, name, strlen(name) + 1);
        added->registration.custom_name = *name ? added->name : NULL;
        options->kernels = added;
        kept = &added->registration;
    }
    *kept = (TfLiteRegistration){
        given->init,
        given->free,
        given->prepare,
        given->invoke,
        .builtin_code = *name ? kTfLiteBuiltinCustom : code,
        .custom_name = kept->custom_name,
        .version = 1,
        .registration_external = given->invoke ? NULL : given->registration_external,
    };
}

const TfLiteRegistration *plait_litert_find_kernel(const TfLiteInterpreterOptions *options,
                                                   TfLiteBuiltinOperator code, const char *name)
{
    for (const named_kernel *each = options->kernels; each; each = each->older)
        if (name ? strcmp(each->name, name) == 0
                 : !*each->name && each->registration.builtin_code == (int32_t)code)
            return &each->registration;
    return NULL;
}

void plait_litert_add_kernels(TfLiteInterpreterOptions *options,
                              const TfLiteInterpreterOptions *from)
{
    for (const named_kernel *each = from->kernels; each; each = each->older)
        add_kernel(options, each->registration.builtin_code, each->name, &each->registration);
}

void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions *options, const char *name,
                                         const TfLiteRegistration *registration,
                                         int32_t min_version, int32_t max_version)
{
    (void)min_version, (void)max_version;
    if (name && registration)
        add_kernel(options, kTfLiteBuiltinCustom, name, registration);
}

void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions *options,
                                          TfLiteBuiltinOperator code,
                                          const TfLiteRegistration *registration,
                                          int32_t min_version, int32_t max_version)
{
    (void)min_version, (void)max_version;
    if (registration)
        add_kernel(options, code, NULL, registration);
}

void TfLiteInterpreterOptionsAddOperator(TfLiteInterpreterOptions *options, TfLiteOperator *op)
{
    if (op)
        add_kernel(options, TfLiteOperatorGetBuiltInCode(op), TfLiteOperatorGetCustomName(op),
                   &(TfLiteRegistration){ .registration_external = op });
}

void TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(
    TfLiteInterpreterOptions *options, const TfLiteOperator *(*find_builtin_op)(void *, int, int),
    const TfLiteOperator *(*find_custom_op)(void *, const char *, int),
    const TfLiteRegistration *(*find_builtin)(void *, TfLiteBuiltinOperator, int),
    const TfLiteRegistration *(*find_custom)(void *, const char *, int), void *user_data)
{
    options->finders = (finders){
        find_builtin_op, find_custom_op, find_builtin, find_custom, sizeof(TfLiteRegistration),
        user_data
    };
}

void TfLiteInterpreterOptionsSetOpResolverExternal(
    TfLiteInterpreterOptions *options, const TfLiteOperator *(*find_builtin_op)(void *, int, int),
    const TfLiteOperator *(*find_custom_op)(void *, const char *, int), void *user_data)
{
    options->finders = (finders){ find_builtin_op, find_custom_op, .user_data = user_data };
}

/* Defines the function for one form of the registration. */
// NOLINTBEGIN(bugprone-macro-parentheses): `form` is a type.
#define SET_RESOLVER(function, form)                                                      \
    void function(TfLiteInterpreterOptions *options,                                      \
                  const form *(*find_builtin)(void *, TfLiteBuiltinOperator, int),        \
                  const form *(*find_custom)(void *, const char *, int), void *user_data) \
    {                                                                                     \
        finders *set = &options->finders;                                                 \
        *set = (finders){ .builtin = (__typeof__(set->builtin))find_builtin,              \
                          .custom = (__typeof__(set->custom))find_custom,                 \
                          .registration_bytes = sizeof(form),                             \
                          .user_data = user_data };                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

SET_RESOLVER(TfLiteInterpreterOptionsSetOpResolver, TfLiteRegistration)
SET_RESOLVER(TfLiteInterpreterOptionsSetOpResolverV1, TfLiteRegistration_V1)
SET_RESOLVER(TfLiteInterpreterOptionsSetOpResolverV2, TfLiteRegistration_V2)
SET_RESOLVER(TfLiteInterpreterOptionsSetOpResolverV3, TfLiteRegistration_V3)

static TfLiteBuiltinOperator code_of(const char *name)
{
#define SCHEMA_NAME(name_in_c, schema_name) #schema_name,
    static const char *const names[] = { TFL_BUILTIN_OPS(SCHEMA_NAME) };
    for (size_t code = 0; code < COUNT_OF(names); code++)
        if (strcmp(names[code], name) == 0)
            return (TfLiteBuiltinOperator)code;
    return kTfLiteBuiltinCustom;
}

/* `name` is NULL for a builtin. */
static void ask_finders(TfLiteInterpreterOptions *options, TfLiteBuiltinOperator code,
                        const char *name)
{
    const finders *ask = &options->finders;
    const TfLiteOperator *op = NULL;
    if (name && ask->custom_op)
        op = ask->custom_op(ask->user_data, name, 1);
    if (!name && ask->builtin_op)
        op = ask->builtin_op(ask->user_data, code, 1);
    const TfLiteRegistration *found = NULL;
    if (!op && name && ask->custom)
        found = ask->custom(ask->user_data, name, 1);
    if (!op && !name && ask->builtin)
        found = ask->builtin(ask->user_data, code, 1);
    TfLiteRegistration whole = { .registration_external = (TfLiteOperator *)op };
    if (found)
        memcpy(&whole, found, ask->registration_bytes);
    if (op || found)
        add_kernel(options, code, name, &whole);
}

static plait_status resolve(TfLiteInterpreterOptions *options, const char *name, bool *any,
                            plait_error *err)
{
    const TfLiteBuiltinOperator code = code_of(name);
    const bool is_custom =
        code == kTfLiteBuiltinCustom || plait_litert_find_kernel(options, code, name);
    const char *custom_name = is_custom ? name : NULL;
    if (!plait_litert_find_kernel(options, code, custom_name))
        ask_finders(options, code, custom_name);
    const TfLiteRegistration *kernel = plait_litert_find_kernel(options, code, custom_name);
    *any |= is_custom && kernel;
    if (!is_custom && kernel && (kernel->invoke || kernel->registration_external))
        return plait_fail(err, PLAIT_UNSUPPORTED,
                          "the program gives a kernel for the builtin operator %s, but plait runs "
                          "only its own; leave that kernel out",
                          name);
    return PLAIT_OK;
}

plait_status options_resolve(TfLiteInterpreterOptions *options, const plait_model *model, bool *any,
                             plait_error *err)
{
    *any = false;
    const bool may_have_kernels = options->kernels || options->finders.registration_bytes ||
                                  options->finders.builtin_op || options->finders.custom_op;
    for (size_t graph = 0; may_have_kernels && graph < plait_model_subgraph_count(model); graph++) {
        const int32_t *in, *out;
        size_t in_count, out_count;
        const char *name;
        for (size_t i = 0;
             (name = plait_model_operator(model, graph, i, &in, &in_count, &out, &out_count)); i++)
            PLAIT_TRY(resolve(options, name, any, err));
    }
    if (options->refusal)
        return plait_fail(err, PLAIT_UNSUPPORTED, "%s", options->refusal);
    return PLAIT_OK;
}
