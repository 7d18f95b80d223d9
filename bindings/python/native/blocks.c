/* Memory for outputs whose shapes are known only after the run. The library writes into a block
 * with room to spare, and the result is a view of its start. A block is used again once no array
 * refers to it, which saves the page faults of a new one. */
#include "native.h"

/* An output's last result may be the next run's input, so it takes turns in two blocks. */
enum { BLOCKS_PER_OUTPUT = 2 };
/* A new block is half as large again as the last result, and serves until an eighth is left. */
enum { NEW_ROOM_SHARE = 2, LEAST_ROOM_SHARE = 8 };
/* A result keeps its whole block alive. */
enum { MOST_BLOCK_PER_RESULT = 4 };

static bool is_too_large(size_t block_bytes, size_t result_bytes)
{
    return block_bytes / MOST_BLOCK_PER_RESULT > result_bytes;
}

/* A borrowed reference to the output's list of blocks, the newest first. */
static PyObject *blocks_of(PyObject *all, size_t output)
{
    while ((size_t)PyList_Size(all) <= output) {
        PyObject *none = PyList_New(0);
        const bool added = none && !PyList_Append(all, none);
        Py_XDECREF(none);
        if (!added)
            return NULL;
    }
    return PyList_GetItem(all, (Py_ssize_t)output);
}

bool hold_block(PyObject *all, size_t output, size_t last_bytes, Py_buffer *view)
{
    PyObject *blocks = blocks_of(all, output);
    if (!blocks)
        return false;
    for (Py_ssize_t i = 0; i < PyList_Size(blocks); i++) {
        PyObject *block = PyList_GetItem(blocks, i);
        const size_t bytes = (size_t)PyObject_Size(block);
        if (Py_REFCNT(block) == 1 && bytes >= last_bytes + last_bytes / LEAST_ROOM_SHARE &&
            !is_too_large(bytes, last_bytes))
            return !PyObject_GetBuffer(block, view, PyBUF_SIMPLE);
    }
    const size_t bytes = last_bytes + last_bytes / NEW_ROOM_SHARE;
    PyObject *block =
        PyObject_CallFunction(python.empty, "nO", (Py_ssize_t)bytes, python.dtypes[PLAIT_U8]);
    const bool held = block && !PyList_Insert(blocks, 0, block) &&
                      !PyList_SetSlice(blocks, BLOCKS_PER_OUTPUT, PY_SSIZE_T_MAX, NULL) &&
                      !PyObject_GetBuffer(block, view, PyBUF_SIMPLE);
    Py_XDECREF(block);
    return held;
}

bool block_can_be_result(const Py_buffer *block, const void *result, size_t bytes)
{
    return block->obj && block->buf == result && !is_too_large((size_t)block->len, bytes);
}
