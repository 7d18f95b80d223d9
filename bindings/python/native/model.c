/* Settings and models. */
#include "native.h"

/* `options` is an INI file's path or None, and then pairs of key and value; all are bytes. */
static bool apply_options(plait_settings *settings, PyObject *options)
{
    PyObject *file, *pairs;
    plait_error err;
    if (!PyArg_ParseTuple(options, "OO!", &file, &PyTuple_Type, &pairs))
        return false;
    const char *path = NULL;
    if (file != Py_None && !PyArg_Parse(file, "y", &path))
        return false;
    plait_status status = path ? plait_settings_load(settings, path, &err) : PLAIT_OK;
    for (Py_ssize_t i = 0; !status && i < PyTuple_Size(pairs); i++) {
        const char *key, *value;
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "yy", &key, &value))
            return false;
        status = plait_settings_set(settings, key, value, &err);
    }
    return !status || raise_error(&err);
}

/* NULL if it raised. */
static plait_settings *new_settings(PyObject *options)
{
    plait_settings *settings;
    plait_error err;
    if (plait_settings_new(&settings, &err))
        return (void *)raise_error(&err);
    plait_settings_log(settings, queue_message, NULL);
    if (apply_options(settings, options))
        return settings;
    plait_settings_free(settings);
    return NULL;
}

static PyObject *report_backends(PyObject *module, PyObject *options)
{
    (void)module;
    plait_settings *settings = new_settings(options);
    if (!settings)
        return NULL;
    char *json = NULL;
    plait_error err;
    plait_status status;
    WITHOUT_GIL(status, plait_report_backends(settings, &json, &err));
    plait_settings_free(settings);
    return after_logging(report_or_raise(status, json, &err));
}

/* Closing may wait for a plugin's thread, which may be waiting for the GIL in order to log. */
static void close_model(PyObject *capsule)
{
    plait_model *model = PyCapsule_GetPointer(capsule, MODEL_CAPSULE);
    PyThreadState *const saved = PyEval_SaveThread();
    plait_model_free(model);
    PyEval_RestoreThread(saved);
    Py_DECREF((PyObject *)PyCapsule_GetContext(capsule));
}

typedef plait_status settings_extender(void *context, plait_settings *settings, plait_error *err);

/* `extension` is None, or the addresses of a settings_extender and of its context, and then an
 * object that keeps them alive. */
static bool extend_settings(plait_settings *settings, PyObject *extension)
{
    unsigned long long function, context;
    PyObject *owner;
    if (extension == Py_None)
        return true;
    if (!PyArg_ParseTuple(extension, "KKO", &function, &context, &owner))
        return false;
    plait_error err;
    settings_extender *extend = (settings_extender *)(uintptr_t)function;
    return !extend((void *)(uintptr_t)context, settings, &err) || raise_error(&err);
}

typedef plait_status member_opener(void *bundle, const char *name, const plait_settings *settings,
                                   plait_model **model, plait_error *err);

typedef struct model_source {
    int is_path;
    const char *data; /* Or a member's name, which may be NULL. */
    Py_ssize_t bytes;
    unsigned long long opener, bundle;
} model_source;

/* A converter for PyArg_ParseTuple. It takes bytes, or the addresses of a member_opener and of a
 * bundle, then a member's name or None, and then an object that keeps the bundle alive. */
static int to_source(PyObject *given, void *found)
{
    model_source *source = found;
    PyObject *owner;
    if (PyTuple_Check(given))
        return PyArg_ParseTuple(given, "KKzO", &source->opener, &source->bundle, &source->data,
                                &owner);
    return PyBytes_AsStringAndSize(given, (char **)&source->data, &source->bytes) == 0;
}

static plait_status open_source(const model_source *source, const plait_settings *settings,
                                plait_model **model, plait_error *err)
{
    member_opener *open_member = (member_opener *)(uintptr_t)source->opener;
    if (open_member)
        return open_member((void *)(uintptr_t)source->bundle, source->data, settings, model, err);
    if (source->is_path)
        return plait_model_open(source->data, settings, model, err);
    return plait_model_from_memory(source->data, (size_t)source->bytes, settings, model, err);
}

/* The model keeps its arguments, since it borrows the content and the extension. */
static PyObject *open_model(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *options, *extension;
    model_source source = { 0 };
    if (!PyArg_ParseTuple(arguments, "O&pOO", to_source, &source, &source.is_path, &options,
                          &extension))
        return NULL;
    plait_settings *settings = new_settings(options);
    if (!settings || !extend_settings(settings, extension)) {
        plait_settings_free(settings);
        return NULL;
    }
    plait_model *model;
    plait_error err;
    plait_status status;
    WITHOUT_GIL(status, open_source(&source, settings, &model, &err));
    plait_settings_free(settings);
    if (status)
        return after_logging(raise_error(&err));
    PyObject *capsule = capsule_value(model, MODEL_CAPSULE, arguments, close_model);
    if (!capsule)
        plait_model_free(model);
    return after_logging(capsule);
}

/* A converter for PyArg_ParseTuple. */
static int to_model(PyObject *capsule, void *model)
{
    return (*(plait_model **)model = PyCapsule_GetPointer(capsule, MODEL_CAPSULE)) != NULL;
}

static PyObject *signatures(PyObject *module, PyObject *capsule)
{
    (void)module;
    plait_model *model;
    if (!to_model(capsule, &model))
        return NULL;
    PyObject *list = PyList_New((Py_ssize_t)plait_model_signature_count(model));
    for (size_t i = 0; list && i < plait_model_signature_count(model); i++) {
        PyObject *pair = Py_BuildValue("yn", plait_model_signature_key(model, i),
                                       (Py_ssize_t)plait_model_signature_subgraph(model, i));
        if (!pair || PyList_SetItem(list, (Py_ssize_t)i, pair))
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *subgraph_count(PyObject *module, PyObject *capsule)
{
    (void)module;
    plait_model *model;
    return to_model(capsule, &model) ? PyLong_FromSize_t(plait_model_subgraph_count(model)) : NULL;
}

/* The tensor that (model, subgraph, index) names, or NULL; then it may have raised. */
static const plait_tensor *find_tensor(PyObject *arguments, plait_model **model)
{
    Py_ssize_t subgraph, index;
    if (!PyArg_ParseTuple(arguments, "O&nn", to_model, model, &subgraph, &index))
        return NULL;
    return plait_model_tensor(*model, (size_t)subgraph, (size_t)index);
}

static PyObject *none_unless_raised(void)
{
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *tensor(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_model *model;
    const plait_tensor *found = find_tensor(arguments, &model);
    return found ? tensor_value(found, found->name) : none_unless_raised();
}

static PyObject *index_bytes(const int32_t *indices, size_t count)
{
    return PyBytes_FromStringAndSize((const char *)indices, (Py_ssize_t)(count * sizeof *indices));
}

static PyObject *file_operator(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_model *model;
    Py_ssize_t subgraph, index;
    if (!PyArg_ParseTuple(arguments, "O&nn", to_model, &model, &subgraph, &index))
        return NULL;
    const int32_t *in, *out;
    size_t in_count, out_count;
    const char *name = plait_model_operator(model, (size_t)subgraph, (size_t)index, &in, &in_count,
                                            &out, &out_count);
    if (!name)
        return Py_NewRef(Py_None);
    return Py_BuildValue("NNN", text_value(name), index_bytes(in, in_count),
                         index_bytes(out, out_count));
}

static PyObject *has_state(PyObject *module, PyObject *capsule)
{
    (void)module;
    plait_model *model;
    return to_model(capsule, &model) ? PyBool_FromLong(plait_model_has_state(model)) : NULL;
}

static PyObject *copied_bytes(const plait_model *model, const void *data, size_t bytes)
{
    PyObject *copy = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)bytes);
    plait_error err;
    if (!copy || !plait_model_copy(model, data, bytes, PyBytes_AsString(copy), &err))
        return copy;
    Py_DECREF(copy);
    return raise_error(&err);
}

static PyObject *constant(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_model *model;
    const plait_tensor *found = find_tensor(arguments, &model);
    if (!found || !found->constant)
        return none_unless_raised();
    return copied_bytes(model, found->constant->data, found->constant->bytes);
}

static PyObject *file(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_model *model;
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "O&n", to_model, &model, &index))
        return NULL;
    const char *name;
    size_t bytes;
    const void *data = plait_model_file(model, (size_t)index, &name, &bytes);
    if (!data)
        return Py_NewRef(Py_None);
    return Py_BuildValue("yN", name, copied_bytes(model, data, bytes));
}

static PyObject *metadata(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_model *model;
    const char *name;
    size_t bytes = 0;
    if (!PyArg_ParseTuple(arguments, "O&s", to_model, &model, &name))
        return NULL;
    const char *data = plait_model_metadata(model, name, &bytes);
    return Py_BuildValue("y#", data, (Py_ssize_t)bytes);
}

static PyObject *report_model(PyObject *module, PyObject *capsule)
{
    (void)module;
    plait_model *model;
    if (!to_model(capsule, &model))
        return NULL;
    char *json = NULL;
    plait_error err;
    plait_status status;
    WITHOUT_GIL(status, plait_report_model(model, &json, &err));
    return after_logging(report_or_raise(status, json, &err));
}

PyMethodDef model_functions[] = {
    { "report_backends", report_backends, METH_O },
    { "open_model", open_model, METH_VARARGS },
    { "signatures", signatures, METH_O },
    { "subgraph_count", subgraph_count, METH_O },
    { "tensor", tensor, METH_VARARGS },
    { "operator", file_operator, METH_VARARGS },
    { "has_state", has_state, METH_O },
    { "constant", constant, METH_VARARGS },
    { "file", file, METH_VARARGS },
    { "metadata", metadata, METH_VARARGS },
    { "report_model", report_model, METH_O },
    { NULL },
};
