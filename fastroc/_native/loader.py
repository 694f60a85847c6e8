"""Link the kernels' machine code into this process, as functions that Python can call.

This needs only llvmlite's run-time linker. It happens once, at the first call of any kernel.
"""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
import threading
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._constants import kernel_symbol
from . import store, targets
from .store import MachineCode
from .targets import Target

# The functions of Python's C API that the kernels' wrappers call.
_PYTHON_FUNCTIONS = (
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
# The header of every object is larger in free-threaded builds of Python.
_HEADER_SIZE = ctypes.c_int64(object.__basicsize__)
_METH_FASTCALL = 0x80


class _MethodDefinition(ctypes.Structure):
    """Python's PyMethodDef."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_modules: dict[str, SimpleNamespace] = {}
_lock = threading.RLock()


def _replace_lock() -> None:
    global _lock
    _lock = threading.RLock()


# A fork waits for loading to end. The child would otherwise inherit half of an import.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _lock.acquire(),
        after_in_parent=lambda: _lock.release(),
        after_in_child=_replace_lock,
    )


@atexit.register
def _wait_for_loading() -> None:
    """After Ctrl-C, Python must not take LLVM apart while the loader's thread is still using it."""
    with _lock:
        pass


def load() -> dict[str, SimpleNamespace]:
    """Each kernel module's functions, by the module's name."""
    if _modules:
        return _modules
    errors: list[BaseException] = []

    def load_once() -> None:
        try:
            with _lock:
                if not _modules:
                    _modules.update(_link(_machine_code()))
        except BaseException as error:
            errors.append(error)

    # Ctrl-C is raised only in the main thread, so it cannot leave another thread's work half done.
    # It can leave a thread stuck in `start`, and at exit Python would wait for any but a daemon.
    thread = threading.Thread(target=load_once, name="fastroc-loader", daemon=True)
    try:
        thread.start()
    except RuntimeError:  # No thread can start once the interpreter is exiting.
        load_once()
    else:
        thread.join()
    if errors:
        raise errors[0]
    return _modules


def _machine_code() -> dict[str, MachineCode]:
    """Every module's code, for the best target that the store has. What it lacks is compiled."""
    found = {}
    for target in targets.to_load():
        found[target] = store.find(target)
        if not store.missing_from(found[target]):
            return found[target]

    # Complete the target that lacks the least. Of equals, `max` takes the first, which is the best.
    target = max(found, key=lambda each: len(found[each]))
    if sys.stderr is not None:
        reason = _why_missing(target, found[target])
        print(f"fastroc: compiling kernels for {target.name}, as {reason}.", file=sys.stderr)

    from . import builder

    builder.complete({target: found[target]})
    return found[target]


def _why_missing(target: Target, found: dict[str, MachineCode]) -> str:
    """The reason why the store lacks some of a target's code, as a clause for the user."""
    missing = store.missing_from(found)
    for folder in store.folders():
        for module in missing:
            if os.path.isfile(str(folder.joinpath(store.file_name(module, target)))):
                return f"their machine code in {folder} is damaged"
    if target.checks_bounds:
        return "FASTROC_BOUNDSCHECK asks for bounds checks"
    if found:
        return f"the source of {', '.join(missing)} has changed"
    return "this copy of fastroc has no up-to-date machine code for this processor"


def python_symbols() -> dict[str, int]:
    """The address of everything in this process that the kernels' wrappers refer to."""
    symbols = {
        "fastroc_None": id(None),
        "fastroc_TypeError": id(TypeError),
        "fastroc_IndexError": id(IndexError),
        "fastroc_ndarray": id(np.ndarray),
        "fastroc_header_size": ctypes.addressof(_HEADER_SIZE),
    }
    for name in _PYTHON_FUNCTIONS:
        symbols[name] = ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value or 0
    return symbols


def _link(machine_code: dict[str, MachineCode]) -> dict[str, SimpleNamespace]:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    for symbol, address in python_symbols().items():
        llvm.add_symbol(symbol, address)

    # The engine starts with an empty module, and is used only as a linker.
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    for code in machine_code.values():
        engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
    engine.finalize_object()

    modules = {}
    for module, code in machine_code.items():
        functions = {}
        for name in code.kernel_names:
            address = engine.get_function_address(kernel_symbol(module, name))
            functions[name] = _as_python_function(name, address)
        modules[module] = SimpleNamespace(**functions)

    # The code's memory is never freed, since a thread may be running a kernel as Python exits.
    engine.detach()
    return modules


def _as_python_function(name: str, address: int) -> Any:
    """A built-in function that runs the wrapper at an address."""
    definition = _MethodDefinition(name.encode(), address, _METH_FASTCALL, None)
    prototype = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
    )
    new_function = prototype(("PyCFunction_NewEx", ctypes.pythonapi))
    # The function points to its definition. Holding that as its `self` keeps it alive.
    return new_function(ctypes.addressof(definition), definition, None)
