/* plait's values as Python's. */
#include "native.h"

#include <stdlib.h>

/* Names come from the model file, and need not be UTF-8. */
PyObject *text_value(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

PyObject *raise_error(const plait_error *err)
{
    PyObject *exception =
        PyObject_CallFunction(python.error_for, "iN", err->status, text_value(err->message));
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

PyObject *none_or_raise(plait_status status, const plait_error *err)
{
    return status ? raise_error(err) : Py_NewRef(Py_None);
}

PyObject *report_or_raise(plait_status status, char *json, const plait_error *err)
{
    if (status)
        return raise_error(err);
    PyObject *report = text_value(json);
    free(json);
    return report;
}

PyObject *shape_value(const plait_tensor *tensor)
{
    PyObject *shape = PyTuple_New(tensor->rank);
    for (int32_t i = 0; shape && i < tensor->rank; i++) {
        PyObject *length = PyLong_FromLong(tensor->dim[i]);
        if (!length || PyTuple_SetItem(shape, i, length))
            Py_CLEAR(shape);
    }
    return shape;
}

PyObject *tensor_value(const plait_tensor *tensor, const char *name)
{
    const plait_quant *quant = &tensor->quant;
    const Py_ssize_t count = (Py_ssize_t)quant->count;
    return Py_BuildValue(
        "NisNiNNiii", text_value(name), tensor->index, plait_dtype_name(tensor->dtype),
        shape_value(tensor), tensor->open_dims,
        PyBytes_FromStringAndSize((const char *)quant->scale, count * (Py_ssize_t)sizeof(float)),
        PyBytes_FromStringAndSize((const char *)quant->zero_point,
                                  count * (Py_ssize_t)sizeof(int32_t)),
        quant->axis, quant->block, tensor->variable);
}

PyObject *capsule_value(void *pointer, const char *kind, PyObject *owner,
                        PyCapsule_Destructor close)
{
    PyObject *capsule = PyCapsule_New(pointer, kind, close);
    if (capsule)
        (void)PyCapsule_SetContext(capsule, Py_NewRef(owner));
    return capsule;
}
