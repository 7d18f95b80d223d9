/* Sessions, apart from running them. */
#include "native.h"

/* Closing takes the model's lock, whose holder may be waiting for the GIL in order to log. */
static void close_session(PyObject *capsule)
{
    plait_session *session = PyCapsule_GetPointer(capsule, SESSION_CAPSULE);
    PyThreadState *const saved = PyEval_SaveThread();
    plait_session_free(session);
    PyEval_RestoreThread(saved);
    Py_DECREF((PyObject *)PyCapsule_GetContext(capsule));
}

static PyObject *new_session(PyObject *module, PyObject *owner)
{
    (void)module;
    plait_model *model = PyCapsule_GetPointer(owner, MODEL_CAPSULE);
    plait_session *session;
    plait_error err;
    if (!model)
        return NULL;
    if (plait_session_new(model, &session, &err))
        return raise_error(&err);
    PyObject *capsule = capsule_value(session, SESSION_CAPSULE, owner, close_session);
    if (!capsule)
        plait_session_free(session);
    return capsule;
}

int to_session(PyObject *entry, void *found)
{
    PyObject *key = PyTuple_GetItem(entry, 1);
    plait_session *session =
        key ? PyCapsule_GetPointer(PyTuple_GetItem(entry, 0), SESSION_CAPSULE) : NULL;
    const char *text = NULL;
    plait_error err;
    if (!session || (key != Py_None && !(text = PyBytes_AsString(key))))
        return false;
    *(plait_session **)found = session;
    return !plait_session_select(session, text, &err) || raise_error(&err);
}

static PyObject *describe_ports(const plait_session *session, size_t count,
                                const plait_tensor *(*tensor)(const plait_session *, size_t),
                                const char *(*name)(const plait_session *, size_t))
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *port = tensor_value(tensor(session, i), name(session, i));
        if (!port || PyList_SetItem(list, (Py_ssize_t)i, port))
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *inputs(PyObject *module, PyObject *entry)
{
    (void)module;
    plait_session *session;
    if (!to_session(entry, &session))
        return NULL;
    return describe_ports(session, plait_session_input_count(session), plait_session_input,
                          plait_session_input_name);
}

static PyObject *outputs(PyObject *module, PyObject *entry)
{
    (void)module;
    plait_session *session;
    if (!to_session(entry, &session))
        return NULL;
    return describe_ports(session, plait_session_output_count(session), plait_session_output,
                          plait_session_output_name);
}

/* A rank that is too high is left for the library to refuse. */
int to_shape(PyObject *packed, void *shape)
{
    plait_tensor *into = shape;
    char *dim;
    Py_ssize_t bytes;
    if (PyBytes_AsStringAndSize(packed, &dim, &bytes))
        return false;
    memcpy(into->dim, dim, Py_MIN((size_t)bytes, sizeof into->dim));
    into->rank = (int32_t)((size_t)bytes / sizeof *into->dim);
    return true;
}

static PyObject *resize(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_session *session;
    Py_ssize_t index;
    plait_tensor shape;
    if (!PyArg_ParseTuple(arguments, "O&nO&", to_session, &session, &index, to_shape, &shape))
        return NULL;
    plait_error err;
    return none_or_raise(plait_session_resize(session, (size_t)index, shape.rank, shape.dim, &err),
                         &err);
}

static PyObject *call_on(PyObject *entry, plait_status (*function)(plait_session *, plait_error *))
{
    plait_session *session;
    if (!to_session(entry, &session))
        return NULL;
    return after_logging(call_interruptibly(function, session) ? Py_NewRef(Py_None) : NULL);
}

static PyObject *prepare(PyObject *module, PyObject *entry)
{
    (void)module;
    return call_on(entry, plait_session_prepare);
}

static PyObject *reset(PyObject *module, PyObject *entry)
{
    (void)module;
    return call_on(entry, plait_session_reset);
}

static PyObject *reset_variables(PyObject *module, PyObject *entry)
{
    (void)module;
    return call_on(entry, plait_session_reset_variables);
}

static PyObject *input_address(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_session *session;
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "O&n", to_session, &session, &index))
        return NULL;
    void *data = NULL;
    plait_error err;
    plait_status status;
    WITHOUT_GIL(status, plait_session_input_buffer(session, (size_t)index, &data, &err));
    return after_logging(status ? raise_error(&err) : PyLong_FromVoidPtr(data));
}

static PyObject *report_plan(PyObject *module, PyObject *entry)
{
    (void)module;
    plait_session *session;
    if (!to_session(entry, &session))
        return NULL;
    char *json = NULL;
    plait_error err;
    plait_status status;
    WITHOUT_GIL(status, plait_report_plan(session, &json, &err));
    return after_logging(report_or_raise(status, json, &err));
}

static PyObject *profile(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_session *session;
    int on;
    if (!PyArg_ParseTuple(arguments, "O&p", to_session, &session, &on))
        return NULL;
    plait_session_profile(session, on);
    return Py_NewRef(Py_None);
}

static PyObject *cancel(PyObject *module, PyObject *capsule)
{
    (void)module;
    plait_session *session = PyCapsule_GetPointer(capsule, SESSION_CAPSULE);
    if (!session)
        return NULL;
    plait_session_cancel(session);
    return Py_NewRef(Py_None);
}

PyMethodDef session_functions[] = {
    { "new_session", new_session, METH_O },
    { "inputs", inputs, METH_O },
    { "outputs", outputs, METH_O },
    { "resize", resize, METH_VARARGS },
    { "prepare", prepare, METH_O },
    { "reset", reset, METH_O },
    { "reset_variables", reset_variables, METH_O },
    { "input_address", input_address, METH_VARARGS },
    { "report_plan", report_plan, METH_O },
    { "profile", profile, METH_VARARGS },
    { "cancel", cancel, METH_O },
    { NULL },
};
