/* plait._native: plait.h for the package's own use, on CPython's stable ABI. _native.pyi lists its
 * functions. Models and sessions are capsules, and the package locks each session. */
#ifndef NATIVE_H
#define NATIVE_H

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <plait/error.h>
#include <plait/inspect.h>

#define MODEL_CAPSULE "plait_model"
#define SESSION_CAPSULE "plait_session"

/* What the extension needs of Python, looked up once. */
typedef struct imports {
    PyObject *empty, *ndarray, *dtype_attribute, *error_for, *log, *getsignal, *default_int_handler;
    PyObject *messages; /* A list of pairs of level and text, which have yet to be logged. */
    PyObject *dtypes[PLAIT_DTYPE_COUNT]; /* None where numpy has no such type. */
} imports;

extern imports python;

/* Sets `status` to the result of `call`, which must not touch Python's objects. */
#define WITHOUT_GIL(status, call)                         \
    do {                                                  \
        PyThreadState *const saved = PyEval_SaveThread(); \
        (status) = (call);                                \
        PyEval_RestoreThread(saved);                      \
    } while (0)

/* values.c. Each gives a new reference, or NULL with an exception set. */

/* Raises the exception for `err`. */
PyObject *raise_error(const plait_error *err);
PyObject *none_or_raise(plait_status status, const plait_error *err);
/* Frees `json`, which is read only on success. */
PyObject *report_or_raise(plait_status status, char *json, const plait_error *err);
PyObject *text_value(const char *text);
PyObject *shape_value(const plait_tensor *tensor);
/* The arguments of Tensor.from_native. */
PyObject *tensor_value(const plait_tensor *tensor, const char *name);
/* `close` must release the capsule's context, which is `owner`. On failure it is not called. */
PyObject *capsule_value(void *pointer, const char *kind, PyObject *owner,
                        PyCapsule_Destructor close);

/* blocks.c. `all` is a list, at first empty, in which a signature keeps its outputs' blocks. */

/* Holds a block that nothing else refers to, for a result like the last. False if it raised. */
bool hold_block(PyObject *all, size_t output, size_t last_bytes, Py_buffer *view);
/* Whether the result lies in the block, if one is held, and fills enough of it. */
bool block_can_be_result(const Py_buffer *block, const void *result, size_t bytes);

/* log.c. Python code must not run while a session is in the middle of a call, since a signal's
 * handler could then run and use that session. So the library's messages wait until it returns. */

/* As a callback of plait_settings_log. */
void queue_message(void *context, plait_log_level level, const char *message);
/* Logs the messages, and passes on `result`, which is a new reference or NULL with an exception. */
PyObject *after_logging(PyObject *result);

/* interrupt.c. As plait_session_run or plait_session_prepare, without the GIL, and ended by Ctrl-C.
 * False if it raised. */
bool call_interruptibly(plait_status (*function)(plait_session *, plait_error *),
                        plait_session *session);
/* Likewise, for any work that runs the session. */
bool work_interruptibly(plait_status (*work)(void *context, plait_error *), void *context,
                        plait_session *session);

/* A converter for PyArg_ParseTuple. `entry` pairs a session with the key of a signature, as bytes
 * or None, which it selects. `found` is a plait_session **. */
int to_session(PyObject *entry, void *found);

/* A converter likewise, from the bytes of an int32 array to the rank and dim of a plait_tensor. */
int to_shape(PyObject *packed, void *shape);

extern PyMethodDef model_functions[], session_functions[], inner_functions[], run_functions[];
extern PyMethodDef generator_functions[];

#endif
