#include "native.h"

imports python;

static PyObject *imported(const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return found;
}

static bool import_dtypes(void)
{
    PyObject *table = imported("plait.tensor", "STORED_DTYPES");
    for (plait_dtype i = 0; table && i < PLAIT_DTYPE_COUNT; i++)
        if (!(python.dtypes[i] = PyObject_CallMethod(table, "get", "s", plait_dtype_name(i))))
            Py_CLEAR(table);
    Py_XDECREF(table);
    return table != NULL;
}

static bool import_all(void)
{
    return (python.empty = imported("numpy", "empty")) &&
           (python.ndarray = imported("numpy", "ndarray")) &&
           (python.error_for = imported("plait.errors", "error_for")) &&
           (python.log = imported("plait.errors", "log")) &&
           /* The module `signal` wraps these in Python code, which would run the handlers. */
           (python.getsignal = imported("_signal", "getsignal")) &&
           (python.default_int_handler = imported("_signal", "default_int_handler")) &&
           (python.messages = PyList_New(0)) &&
           (python.dtype_attribute = PyUnicode_InternFromString("dtype")) && import_dtypes();
}

static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "plait._native", .m_size = -1 };

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = import_all() ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddFunctions(module, model_functions) ||
                   PyModule_AddFunctions(module, session_functions) ||
                   PyModule_AddFunctions(module, inner_functions) ||
                   PyModule_AddFunctions(module, run_functions) ||
                   PyModule_AddFunctions(module, generator_functions) ||
                   PyModule_AddStringConstant(module, "VERSION", plait_version())))
        Py_CLEAR(module);
    return module;
}
