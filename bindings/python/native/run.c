/* Running a session on numpy's arrays.
 *
 * A binding outlives the call that made it, and so may dangle. That is harmless, since every call
 * binds each input and output anew, and it lets a run on unchanged addresses take the short path.
 */
#include "native.h"

/* A smaller output is copied, which costs less than binding it and keeps a GPU's result pinned. */
enum { MIN_BOUND_BYTES = 16 << 10 };
enum { FEW_ARRAYS = 12 };

typedef enum outcome { DONE, RAISED, NEEDS_CONVERSION } outcome;

/* One call, which holds each array's memory in place until it ends. */
typedef struct call {
    plait_session *session;
    size_t input_count, output_count;
    Py_buffer *inputs, *outputs, *blocks; /* `obj` is NULL where none is held. */
    PyObject *kept_blocks;                /* A list for blocks.c, or None. */
    PyObject *spares;                     /* A tuple of arrays that may take the outputs. */
    Py_buffer few[FEW_ARRAYS];
    plait_error err;
} call;

static outcome outcome_of(call *self, plait_status status)
{
    if (status)
        (void)raise_error(&self->err);
    return status ? RAISED : DONE;
}

/* False unless it is a contiguous array of the tensor's type. It never raises. */
static bool hold(PyObject *array, const plait_tensor *tensor, int flags, Py_buffer *view)
{
    PyObject *wanted = python.dtypes[tensor->dtype];
    PyObject *dtype = PyObject_GetAttr(array, python.dtype_attribute);
    const bool held = dtype && wanted != Py_None &&
                      PyObject_RichCompareBool(dtype, wanted, Py_EQ) == 1 &&
                      PyObject_GetBuffer(array, view, PyBUF_ND | flags) == 0;
    Py_XDECREF(dtype);
    if (!held)
        PyErr_Clear();
    return held;
}

static bool has_shape(const Py_buffer *view, const plait_tensor *tensor)
{
    bool same = view->ndim == tensor->rank;
    for (int i = 0; same && i < view->ndim; i++)
        same = view->shape[i] == tensor->dim[i];
    return same;
}

static plait_tensor shape_of(const Py_buffer *view)
{
    plait_tensor shape = { .size = sizeof shape, .rank = view->ndim };
    for (int i = 0; i < Py_MIN(view->ndim, PLAIT_MAX_RANK); i++)
        shape.dim[i] = (int32_t)Py_MIN(view->shape[i], INT32_MAX);
    return shape;
}

static outcome resize_inputs(call *self)
{
    plait_status status = PLAIT_OK;
    for (size_t i = 0; i < self->input_count && !status; i++) {
        const plait_tensor shape = shape_of(&self->inputs[i]);
        status = plait_session_resize(self->session, i, shape.rank, shape.dim, &self->err);
    }
    return outcome_of(self, status);
}

static outcome fit_inputs(call *self)
{
    static const char advice[] = "call resize() first, or run() with resize=True";
    plait_tensor *shapes = PyMem_New(plait_tensor, self->input_count);
    const plait_tensor **given = PyMem_New(const plait_tensor *, self->input_count);
    plait_status status;
    if (shapes && given) {
        for (size_t i = 0; i < self->input_count; i++) {
            shapes[i] = shape_of(&self->inputs[i]);
            given[i] = &shapes[i];
        }
        WITHOUT_GIL(status, plait_session_fit(self->session, given, advice, &self->err));
    } else {
        status = plait_fail(&self->err, PLAIT_NO_MEMORY, "out of memory");
    }
    PyMem_Free(shapes);
    PyMem_Free((void *)given);
    return outcome_of(self, status);
}

static outcome bind_inputs(call *self, PyObject *arrays, bool any_shape)
{
    bool reshaped = false;
    for (size_t i = 0; i < self->input_count; i++) {
        const plait_tensor *tensor = plait_session_input(self->session, i);
        if (!hold(PyTuple_GetItem(arrays, (Py_ssize_t)i), tensor,
                  tensor->variable ? PyBUF_WRITABLE : 0, &self->inputs[i]))
            return NEEDS_CONVERSION;
        reshaped |= !has_shape(&self->inputs[i], tensor);
    }
    if (reshaped && (any_shape ? resize_inputs(self) : fit_inputs(self)) != DONE)
        return RAISED;
    plait_status status = PLAIT_OK;
    for (size_t i = 0; i < self->input_count && !status; i++)
        status = plait_session_bind_input(self->session, i, self->inputs[i].buf,
                                          (size_t)self->inputs[i].len, &self->err);
    return outcome_of(self, status);
}

static size_t array_count(const call *self)
{
    return self->input_count + 2 * self->output_count;
}

/* Call `end` whatever this returns. */
static outcome begin(call *self, PyObject *const *arguments, Py_ssize_t count)
{
    self->inputs = NULL;
    if (count != 5 || !PyTuple_CheckExact(arguments[1]) || !PyTuple_CheckExact(arguments[2])) {
        PyErr_SetString(PyExc_TypeError, "the arrays must come in a tuple");
        return RAISED;
    }
    self->spares = arguments[2];
    self->kept_blocks = arguments[4];
    if (!to_session(arguments[0], &self->session))
        return RAISED;
    self->input_count = plait_session_input_count(self->session);
    self->output_count = plait_session_output_count(self->session);
    if ((size_t)PyTuple_Size(arguments[1]) != self->input_count)
        return NEEDS_CONVERSION;
    const size_t arrays = array_count(self);
    self->inputs = arrays <= FEW_ARRAYS ? memset(self->few, 0, arrays * sizeof(Py_buffer))
                                        : PyMem_Calloc(arrays, sizeof(Py_buffer));
    if (!self->inputs) {
        (void)PyErr_NoMemory();
        return RAISED;
    }
    self->outputs = self->inputs + self->input_count;
    self->blocks = self->outputs + self->output_count;
    const int any_shape = PyObject_IsTrue(arguments[3]);
    return any_shape < 0 ? RAISED : bind_inputs(self, arguments[1], any_shape);
}

static void end(call *self)
{
    for (size_t i = 0; self->inputs && i < array_count(self); i++)
        PyBuffer_Release(&self->inputs[i]);
    if (self->inputs != self->few)
        PyMem_Free(self->inputs);
}

static bool take_spare(call *self, size_t index, const plait_tensor *tensor)
{
    if (index >= (size_t)PyTuple_Size(self->spares))
        return false;
    Py_buffer *view = &self->outputs[index];
    if (hold(PyTuple_GetItem(self->spares, (Py_ssize_t)index), tensor, PyBUF_WRITABLE, view) &&
        has_shape(view, tensor))
        return true;
    PyBuffer_Release(view);
    view->buf = NULL;
    return false;
}

/* Finds or makes an array for an output at its present shape. `result` is NULL before the run. */
static outcome allocate_output(call *self, size_t index, const void *result)
{
    const plait_tensor *tensor = plait_session_output(self->session, index);
    PyObject *dtype = python.dtypes[tensor->dtype];
    if (dtype == Py_None)
        return outcome_of(self, plait_fail(&self->err, PLAIT_UNSUPPORTED,
                                           "output '%.200s' is %s, which numpy lacks", tensor->name,
                                           plait_dtype_name(tensor->dtype)));
    if (take_spare(self, index, tensor))
        return DONE;
    PyObject *shape = shape_value(tensor);
    const Py_buffer *block = &self->blocks[index];
    PyObject *memory =
        block_can_be_result(block, result, plait_tensor_bytes(tensor)) ? block->obj : Py_None;
    PyObject *array =
        shape ? PyObject_CallFunctionObjArgs(python.ndarray, shape, dtype, memory, NULL) : NULL;
    const bool held =
        array && !PyObject_GetBuffer(array, &self->outputs[index], PyBUF_ND | PyBUF_WRITABLE);
    Py_XDECREF(shape);
    Py_XDECREF(array);
    return held ? DONE : RAISED;
}

static outcome bind_output(call *self, size_t index)
{
    const size_t bytes = plait_tensor_bytes(plait_session_output(self->session, index));
    if (bytes >= MIN_BOUND_BYTES && allocate_output(self, index, NULL) != DONE)
        return RAISED;
    (void)plait_session_bind_output(self->session, index, self->outputs[index].buf, bytes, NULL);
    return DONE;
}

/* An output whose shape depends on data is taken to stay near the one that it last had. */
static outcome offer_output(call *self, size_t index)
{
    const plait_tensor *tensor = plait_session_output(self->session, index);
    const size_t bytes = plait_tensor_bytes(tensor);
    Py_buffer *view = &self->outputs[index];
    if (bytes >= MIN_BOUND_BYTES && !take_spare(self, index, tensor) &&
        PyList_Check(self->kept_blocks)) {
        view = &self->blocks[index];
        if (!hold_block(self->kept_blocks, index, bytes, view))
            return RAISED;
    }
    (void)plait_session_offer_output(self->session, index, view->buf,
                                     view->obj ? (size_t)view->len : bytes, NULL);
    return DONE;
}

static outcome bind_outputs(call *self, bool shapes_known)
{
    for (size_t i = 0; i < self->output_count; i++)
        if ((shapes_known ? bind_output : offer_output)(self, i) != DONE)
            return RAISED;
    return DONE;
}

static bool took_every_spare(const call *self)
{
    bool all = (size_t)PyTuple_Size(self->spares) == self->output_count;
    for (size_t i = 0; all && i < self->output_count; i++)
        all = self->outputs[i].obj == PyTuple_GetItem(self->spares, (Py_ssize_t)i);
    return all;
}

static PyObject *collect_outputs(call *self)
{
    for (size_t i = 0; i < self->output_count; i++) {
        Py_buffer *view = &self->outputs[i];
        const void *result = plait_session_output_data(self->session, i);
        if (!view->obj || !has_shape(view, plait_session_output(self->session, i))) {
            PyBuffer_Release(view); /* If that was a spare, its tuple still holds it. */
            if (allocate_output(self, i, result) != DONE)
                return NULL;
        }
        if (view->len && view->buf != result)
            memmove(view->buf, result, (size_t)view->len);
    }
    if (took_every_spare(self))
        return Py_NewRef(self->spares);
    PyObject *arrays = PyTuple_New((Py_ssize_t)self->output_count);
    for (size_t i = 0; arrays && i < self->output_count; i++)
        (void)PyTuple_SetItem(arrays, (Py_ssize_t)i, Py_NewRef(self->outputs[i].obj));
    return arrays;
}

static PyObject *run_bound(call *self)
{
    if (!plait_session_shapes_known(self->session) &&
        !call_interruptibly(plait_session_prepare, self->session))
        return NULL;
    if (bind_outputs(self, plait_session_shapes_known(self->session)) != DONE)
        return NULL;
    return call_interruptibly(plait_session_run, self->session) ? collect_outputs(self) : NULL;
}

static PyObject *check_bound(call *self)
{
    (void)bind_outputs(self, false);
    char *json = NULL;
    plait_status status;
    WITHOUT_GIL(status, plait_report_check(self->session, &json, &self->err));
    return report_or_raise(status, json, &self->err);
}

/* None if the arguments are not one contiguous array of the right type for each input. */
static PyObject *with_inputs(PyObject *const *arguments, Py_ssize_t count,
                             PyObject *(*action)(call *))
{
    call self;
    const outcome begun = begin(&self, arguments, count);
    PyObject *result = begun == DONE ? action(&self) : begun == RAISED ? NULL : Py_NewRef(Py_None);
    end(&self);
    return after_logging(result);
}

static PyObject *run(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    return with_inputs(arguments, count, run_bound);
}

static PyObject *report_check(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    return with_inputs(arguments, count, check_bound);
}

PyMethodDef run_functions[] = {
    { "run", (PyCFunction)(void (*)(void))run, METH_FASTCALL },
    { "report_check", (PyCFunction)(void (*)(void))report_check, METH_FASTCALL },
    { NULL },
};
