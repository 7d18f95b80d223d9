/* An interpreter's life, and its session's. */
#include "interpreter.h"

static plait_status new_session(const TfLiteInterpreter *self, choice wanted,
                                plait_session **session, plait_error *err)
{
    return model_new_session(self->model, wanted, self->has_kernels ? self->options : NULL, session,
                             err);
}

static plait_status open_interpreter(TfLiteInterpreter *self, const TfLiteModel *model,
                                     const TfLiteInterpreterOptions *options, plait_error *err)
{
    if (!model)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the model is NULL");
    self->model = model_hold(model);
    if (!(self->options = TfLiteInterpreterOptionsCopy(options)))
        return out_of_memory(err);
    PLAIT_TRY(options_resolve(self->options, plait_litert_model(model), &self->has_kernels, err));
    self->choice = options_choice(self->options);
    PLAIT_TRY(new_session(self, self->choice, &self->engine.session, err));
    PLAIT_TRY(signatures_open(self, err));
    if (self->options->preserve_all)
        return subgraph_set_outputs(self->subgraphs, self->subgraphs->outputs, true, err);
    return PLAIT_OK;
}

TfLiteInterpreter *TfLiteInterpreterCreate(const TfLiteModel *model,
                                           const TfLiteInterpreterOptions *options)
{
    plait_error err;
    TfLiteInterpreter *made = calloc(1, sizeof *made);
    const plait_status status =
        made ? open_interpreter(made, model, options, &err) : out_of_memory(&err);
    if (translate(options ? &options->reporter : &(reporter){ 0 }, status, &err)) {
        TfLiteInterpreterDelete(made);
        return NULL;
    }
    return made;
}

TfLiteInterpreter *TfLiteInterpreterCreateWithSelectedOps(const TfLiteModel *model,
                                                          const TfLiteInterpreterOptions *options)
{
    return TfLiteInterpreterCreate(model, options);
}

void TfLiteInterpreterDelete(TfLiteInterpreter *interpreter)
{
    if (!interpreter)
        return;
    plait_session_free(interpreter->engine.session);
    arena_release(&interpreter->arena);
    TfLiteInterpreterOptionsDelete(interpreter->options);
    TfLiteModelDelete(interpreter->model);
    free(interpreter);
}

/* A new session would lose the state, in which a kernel's own counts. */
static bool is_settled(const TfLiteInterpreter *self)
{
    return self->engine.has_run &&
           (self->has_kernels || plait_model_has_state(plait_litert_model(self->model)));
}

/* After a failure to make the new session, the old one stays. */
static plait_status replace_session(TfLiteInterpreter *self, choice wanted, plait_error *err)
{
    const size_t count = plait_model_subgraph_count(plait_litert_model(self->model));
    plait_session *fresh = NULL;
    plait_status status = new_session(self, wanted, &fresh, err);
    for (size_t i = 0; i < count && !status; i++)
        if (self->subgraphs[i].engine)
            status = subgraph_copy_to(&self->subgraphs[i], fresh, err);
    plait_session_free(status ? fresh : self->engine.session);
    PLAIT_TRY(status);
    self->engine = (engine){ fresh };
    self->choice = wanted;
    plait_session_interrupt(fresh, self->poll, self->poll_context);
    for (size_t i = 0; i < count; i++)
        PLAIT_TRY(subgraph_find_variables(&self->subgraphs[i], err));
    return PLAIT_OK;
}

static TfLiteStatus choose(TfLiteInterpreter *self, choice wanted)
{
    if (same_choice(wanted, self->choice) || is_settled(self))
        return kTfLiteOk;
    RETURN_TRANSLATED(self, replace_session(self, wanted, &err));
}

TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const TfLiteInterpreter *interpreter,
                                                      TfLiteDelegate *delegate)
{
    const reporter *to = &interpreter->options->reporter;
    choice wanted = interpreter->choice;
    const char *refusal = delegate_apply(delegate, &wanted);
    if (refusal) {
        (void)report(to, "%s", refusal);
        return kTfLiteDelegateError;
    }
    if (!same_choice(wanted, interpreter->choice) && is_settled(interpreter)) {
        (void)report(to, "a model with state must be given its delegate before it first runs");
        return kTfLiteApplicationError;
    }
    return choose((TfLiteInterpreter *)interpreter, wanted) ? kTfLiteDelegateError : kTfLiteOk;
}

TfLiteStatus plait_litert_set_threads(TfLiteInterpreter *interpreter, int threads)
{
    if (threads < -1)
        return report(&interpreter->options->reporter,
                      "the number of threads is %d, but must be -1 or more", threads);
    choice wanted = interpreter->choice;
    wanted.threads = threads_for(threads);
    return choose(interpreter, wanted);
}

TfLiteStatus plait_litert_allow_fp16(TfLiteInterpreter *interpreter, bool allow)
{
    choice wanted = interpreter->choice;
    wanted.fp16 = allow || interpreter->options->delegated.fp16;
    return choose(interpreter, wanted);
}

void plait_litert_interrupt(TfLiteInterpreter *interpreter, bool (*poll)(void *context),
                            void *context)
{
    interpreter->poll = poll;
    interpreter->poll_context = context;
    plait_session_interrupt(interpreter->engine.session, poll, context);
}

TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter *interpreter)
{
    if (!interpreter->options->cancellable)
        return kTfLiteError;
    plait_session_cancel(interpreter->engine.session);
    return kTfLiteOk;
}

plait_session *plait_litert_session(const TfLiteInterpreter *interpreter)
{
    return interpreter->engine.session;
}
