/* A session's inner tensors and variables. */
#include "native.h"

static PyObject *find_tensor(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_session *session;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&s", to_session, &session, &name))
        return NULL;
    int32_t tensor;
    plait_error err;
    const plait_status status = plait_session_find_tensor(session, name, &tensor, &err);
    return status ? raise_error(&err) : PyLong_FromLong(tensor);
}

/* The tensors arrive as the bytes of an int32 array, which Python aligns for any scalar. */
static PyObject *choose_outputs(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_session *session;
    const void *tensors;
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(arguments, "O&y#", to_session, &session, &tensors, &bytes))
        return NULL;
    const size_t count = (size_t)bytes / sizeof(int32_t);
    plait_error err;
    plait_status status;
    WITHOUT_GIL(status, plait_session_choose_outputs(session, tensors, count, &err));
    return after_logging(none_or_raise(status, &err));
}

static PyObject *describe(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_session *session;
    int tensor;
    if (!PyArg_ParseTuple(arguments, "O&i", to_session, &session, &tensor))
        return NULL;
    plait_tensor described = { .size = sizeof described };
    plait_error err;
    const plait_status status = plait_session_describe(session, tensor, &described, &err);
    return status ? raise_error(&err) : tensor_value(&described, described.name);
}

static PyObject *variable_address(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_session *session;
    int tensor;
    if (!PyArg_ParseTuple(arguments, "O&i", to_session, &session, &tensor))
        return NULL;
    void *data;
    plait_error err;
    const plait_status status = plait_session_variable(session, tensor, &data, &err);
    return status ? raise_error(&err) : PyLong_FromVoidPtr(data);
}

static PyObject *resize_variable(PyObject *module, PyObject *arguments)
{
    (void)module;
    plait_session *session;
    int tensor;
    plait_tensor shape;
    if (!PyArg_ParseTuple(arguments, "O&iO&", to_session, &session, &tensor, to_shape, &shape))
        return NULL;
    plait_error err;
    return none_or_raise(
        plait_session_resize_variable(session, tensor, shape.rank, shape.dim, &err), &err);
}

PyMethodDef inner_functions[] = {
    { "find_tensor", find_tensor, METH_VARARGS },
    { "choose_outputs", choose_outputs, METH_VARARGS },
    { "describe", describe, METH_VARARGS },
    { "variable_address", variable_address, METH_VARARGS },
    { "resize_variable", resize_variable, METH_VARARGS },
    { NULL },
};
