#include "interpreter.h"

#include "base/number.h"

static int by_name(const void *left, const void *right)
{
    return strcmp(((const named_port *)left)->name, ((const named_port *)right)->name);
}

/* The names are copied, since the session may be replaced. */
static plait_status list_ports(TfLiteInterpreter *owner, bool inputs, port_list *list,
                               plait_error *err)
{
    const plait_session *session = owner->engine.session;
    list->count = (inputs ? plait_session_input_count : plait_session_output_count)(session);
    ARENA_NEW(&owner->arena, list->at, list->count, err);
    for (size_t i = 0; i < list->count; i++) {
        const char *name =
            (inputs ? plait_session_input_name : plait_session_output_name)(session, i);
        list->at[i].index =
            (inputs ? plait_session_input : plait_session_output)(session, i)->index;
        if (!(list->at[i].name = arena_format(&owner->arena, "%s", name)))
            return out_of_memory(err);
    }
    qsort(list->at, list->count, sizeof *list->at, by_name);
    return PLAIT_OK;
}

static plait_status open_subgraph(TfLiteInterpreter *owner, size_t number, const char *key,
                                  plait_error *err)
{
    subgraph *opened = &owner->subgraphs[number];
    if (opened->engine)
        return PLAIT_OK;
    *opened =
        (subgraph){ &owner->engine, &owner->arena, plait_litert_model(owner->model), number, key };
    return subgraph_open(opened, err);
}

plait_status signatures_open(TfLiteInterpreter *owner, plait_error *err)
{
    const plait_model *model = plait_litert_model(owner->model);
    const size_t count = MAX(plait_model_signature_count(model), 1);
    ARENA_NEW(&owner->arena, owner->subgraphs, plait_model_subgraph_count(model), err);
    ARENA_NEW(&owner->arena, owner->runners, count, err);
    PLAIT_TRY(open_subgraph(owner, 0, NULL, err));
    for (size_t i = 0; i < count; i++) {
        const size_t number = plait_model_signature_subgraph(model, i);
        TfLiteSignatureRunner *runner = &owner->runners[i];
        *runner = (TfLiteSignatureRunner){ owner, plait_model_signature_key(model, i),
                                           &owner->subgraphs[number] };
        PLAIT_TRY(open_subgraph(owner, number, runner->key, err));
        owner->engine.selected = NULL;
        PLAIT_TRY(plait_session_select(owner->engine.session, runner->key, err));
        PLAIT_TRY(list_ports(owner, true, &runner->inputs, err));
        PLAIT_TRY(list_ports(owner, false, &runner->outputs, err));
    }
    return PLAIT_OK;
}

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter *interpreter)
{
    return (int32_t)plait_model_signature_count(plait_litert_model(interpreter->model));
}

const char *TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter *interpreter, int32_t position)
{
    return plait_model_signature_key(plait_litert_model(interpreter->model), (size_t)position);
}

TfLiteSignatureRunner *TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter *interpreter,
                                                           const char *key)
{
    if (!key)
        return interpreter->runners;
    for (int32_t i = 0; i < TfLiteInterpreterGetSignatureCount(interpreter); i++)
        if (strcmp(interpreter->runners[i].key, key) == 0)
            return &interpreter->runners[i];
    return NULL;
}

void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner *runner)
{
    (void)runner;
}

size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner *runner)
{
    return runner->inputs.count;
}

size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner *runner)
{
    return runner->outputs.count;
}

const char *TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner *runner, int32_t position)
{
    return (size_t)position < runner->inputs.count ? runner->inputs.at[position].name : NULL;
}

const char *TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner *runner,
                                               int32_t position)
{
    return (size_t)position < runner->outputs.count ? runner->outputs.at[position].name : NULL;
}

/* Reports a name that there is not. */
static const named_port *find_port(const TfLiteSignatureRunner *runner, const port_list *list,
                                   const char *name)
{
    const named_port *found =
        name ? bsearch(&(named_port){ name }, list->at, list->count, sizeof *list->at, by_name)
             : NULL;
    if (!found)
        (void)report(&runner->interpreter->options->reporter, "the signature has no %s '%.200s'",
                     list == &runner->inputs ? "input" : "output", name ? name : "");
    return found;
}

TfLiteTensor *TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner *runner, const char *name)
{
    const named_port *port = find_port(runner, &runner->inputs, name);
    return port ? &runner->subgraph->slots[port->index].tensor : NULL;
}

const TfLiteTensor *TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner *runner,
                                                         const char *name)
{
    const named_port *port = find_port(runner, &runner->outputs, name);
    return port ? &runner->subgraph->slots[port->index].tensor : NULL;
}

static TfLiteStatus resize(TfLiteSignatureRunner *runner, const char *name, const int *dims,
                           int rank, bool strict)
{
    const named_port *port = find_port(runner, &runner->inputs, name);
    if (!port)
        return kTfLiteError;
    RETURN_TRANSLATED(runner->interpreter,
                      subgraph_resize(runner->subgraph, port->index, dims, rank, strict, &err));
}

TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner *runner, const char *name,
                                                    const int *dims, int32_t rank)
{
    return resize(runner, name, dims, rank, true);
}

TfLiteStatus plait_litert_runner_resize(TfLiteSignatureRunner *runner, const char *name,
                                        const int *dims, int rank)
{
    return resize(runner, name, dims, rank, false);
}

int plait_litert_runner_index(const TfLiteSignatureRunner *runner, const TfLiteTensor *tensor)
{
    return tensor ? (int)((const slot *)tensor - runner->subgraph->slots) : -1;
}

TfLiteStatus plait_litert_runner_lend(TfLiteSignatureRunner *runner, const TfLiteTensor *tensor,
                                      const TfLiteCustomAllocation *allocation, int64_t flags)
{
    if (!tensor)
        return kTfLiteError;
    const int index = plait_litert_runner_index(runner, tensor);
    RETURN_TRANSLATED(runner->interpreter,
                      subgraph_lend(runner->subgraph, index, allocation, flags, &err));
}

TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner *runner)
{
    RETURN_TRANSLATED(runner->interpreter, subgraph_allocate(runner->subgraph, &err));
}

TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner *runner)
{
    RETURN_TRANSLATED(runner->interpreter, subgraph_invoke(runner->subgraph, &err));
}

TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner *runner)
{
    return TfLiteInterpreterCancel(runner->interpreter);
}
