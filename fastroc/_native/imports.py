"""What the library needs of Python. It reaches each through an array that the loader fills in.

So the library links against no Python, and one file serves every version.
"""

from __future__ import annotations

# The array's symbol.
TABLE = "fastroc_imports"

FUNCTIONS = (
    "PyBool_FromLong",
    "PyErr_Occurred",
    "PyErr_SetString",
    "PyEval_RestoreThread",
    "PyEval_SaveThread",
    "PyFloat_AsDouble",
    "PyFloat_FromDouble",
    "PyLong_AsLongLong",
    "PyLong_FromLongLong",
    "PyObject_IsTrue",
    "PyTuple_New",
    "PyTuple_SetItem",
    "PyType_IsSubtype",
    "Py_IncRef",
)
# The last is no address, but the size of an object's header. That is larger in free-threaded
# Python.
NAMES = (*FUNCTIONS, "None", "TypeError", "IndexError", "ndarray", "header_size")


def methods_symbol(module: str) -> str:
    """Return the symbol of a kernel module's array of Python's PyMethodDef."""
    return f"fastroc_methods_{module}"
