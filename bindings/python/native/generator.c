/* plait/generate.h. A generator is a capsule, which the package locks. */
#include "native.h"

#include <plait/generate.h>

#define GENERATOR_CAPSULE "plait_generator"

/* Closing takes the model's lock, whose holder may be waiting for the GIL in order to log. */
static void close_generator(PyObject *capsule)
{
    plait_generator *generator = PyCapsule_GetPointer(capsule, GENERATOR_CAPSULE);
    PyThreadState *const saved = PyEval_SaveThread();
    plait_generator_free(generator);
    PyEval_RestoreThread(saved);
    Py_DECREF((PyObject *)PyCapsule_GetContext(capsule));
}

/* Converters for PyArg_ParseTuple. */
static int to_model_or_null(PyObject *capsule, void *model)
{
    *(plait_model **)model =
        capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, MODEL_CAPSULE);
    return !PyErr_Occurred();
}

static int to_generator(PyObject *capsule, void *generator)
{
    *(plait_generator **)generator = PyCapsule_GetPointer(capsule, GENERATOR_CAPSULE);
    return !PyErr_Occurred();
}

static PyObject *new_generator(PyObject *module, PyObject *models)
{
    (void)module;
    plait_language_model model = { .size = sizeof model };
    if (!PyArg_ParseTuple(models, "O&O&O&", to_model_or_null, &model.decoder, to_model_or_null,
                          &model.embedder, to_model_or_null, &model.per_layer_embedder))
        return NULL;
    plait_generator *generator;
    plait_error err;
    plait_status status;
    WITHOUT_GIL(status, plait_generator_new(&model, &generator, &err));
    if (status)
        return after_logging(raise_error(&err));
    PyObject *capsule = capsule_value(generator, GENERATOR_CAPSULE, models, close_generator);
    if (!capsule)
        plait_generator_free(generator);
    return after_logging(capsule);
}

static PyObject *generator_sizes(PyObject *module, PyObject *capsule)
{
    (void)module;
    plait_generator *generator;
    if (!to_generator(capsule, &generator))
        return NULL;
    return Py_BuildValue("nn", (Py_ssize_t)plait_generator_capacity(generator),
                         (Py_ssize_t)plait_generator_vocabulary(generator));
}

/* Lists of tokens come as the bytes of int32 arrays. */
static PyObject *start_generator(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_generator *generator;
    plait_generation how = { .size = sizeof how };
    const int32_t *prompt;
    Py_ssize_t prompt_bytes, stop_bytes, banned_bytes, max_tokens;
    unsigned long long seed;
    if (!PyArg_ParseTuple(arguments, "O&y#y#y#nfifK", to_generator, &generator, &prompt,
                          &prompt_bytes, &how.stop_tokens, &stop_bytes, &how.banned_tokens,
                          &banned_bytes, &max_tokens, &how.temperature, &how.top_k, &how.top_p,
                          &seed))
        return NULL;
    how.stop_count = (size_t)stop_bytes / sizeof *prompt;
    how.banned_count = (size_t)banned_bytes / sizeof *prompt;
    how.max_tokens = (size_t)max_tokens;
    how.seed = seed;
    plait_error err;
    const size_t count = (size_t)prompt_bytes / sizeof *prompt;
    return none_or_raise(plait_generator_start(generator, prompt, count, &how, &err), &err);
}

typedef struct choice {
    plait_generator *generator;
    int32_t token;
} choice;

static plait_status choose(void *context, plait_error *err)
{
    choice *self = context;
    return plait_generator_next(self->generator, &self->token, err);
}

static PyObject *next_token(PyObject *module, PyObject *capsule)
{
    (void)module;
    choice next;
    if (!to_generator(capsule, &next.generator))
        return NULL;
    const bool chose = work_interruptibly(choose, &next, plait_generator_session(next.generator));
    return after_logging(chose ? PyLong_FromLong(next.token) : NULL);
}

static PyObject *generator_logits(PyObject *module, PyObject *capsule)
{
    (void)module;
    plait_generator *generator;
    if (!to_generator(capsule, &generator))
        return NULL;
    const size_t bytes = plait_generator_vocabulary(generator) * sizeof(float);
    return PyBytes_FromStringAndSize((const char *)plait_generator_logits(generator),
                                     (Py_ssize_t)bytes);
}

PyMethodDef generator_functions[] = {
    { "new_generator", new_generator, METH_VARARGS },
    { "generator_sizes", generator_sizes, METH_O },
    { "start_generator", start_generator, METH_VARARGS },
    { "next_token", next_token, METH_O },
    { "generator_logits", generator_logits, METH_O },
    { NULL },
};
