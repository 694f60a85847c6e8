"""Write, in LLVM IR, the function through which Python calls a kernel.

In C it would read like this:

    PyObject *wrapper(PyObject *self, PyObject **arguments, Py_ssize_t count) {
        if (count is wrong, or a number does not convert) raise TypeError;
        for each compiled variant:
            if (every array has the variant's dtype and axes, and is contiguous) {
                release the GIL, run the variant, and take the GIL back;
                if (a bounds check failed) raise IndexError;
                return the result as Python numbers;
            }
        raise TypeError;
    }

It reads NumPy's structures directly, which takes nanoseconds where the buffer protocol would take
a microsecond for a kernel's ten arrays. Their layout is the same throughout NumPy 2.
"""

from __future__ import annotations

import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

from .._kernels.decorators import Compiled, Parameter, Variant
from . import imports
from .support import IMPORTS_TYPE

_BYTE = ir.IntType(8)
_INT = ir.IntType(32)
_LONG = ir.IntType(64)
_DOUBLE = ir.DoubleType()
_POINTER = _BYTE.as_pointer()
_WRAPPER = ir.FunctionType(_POINTER, [_POINTER, _POINTER.as_pointer(), _LONG])
# Python's PyMethodDef: a name, a function, its way of taking arguments, and a docstring.
_METHOD = ir.LiteralStructType([_POINTER, _WRAPPER.as_pointer(), _INT, _POINTER])
_METH_FASTCALL = 0x80

# The leading fields of PyArrayObject and PyArray_Descr, after the header of every Python object.
_ARRAY_FIELDS = {
    "data": _POINTER,
    "ndim": _INT,
    "shape": _LONG.as_pointer(),
    "strides": _LONG.as_pointer(),
    "base": _POINTER,
    "dtype": _POINTER,
    "flags": _INT,
}
_DTYPE_FIELDS = {
    "scalar_type": _POINTER,
    "kind": _BYTE,
    "char": _BYTE,
    "byteorder": _BYTE,
    "unused": _BYTE,
    "number": _INT,
    "flags": _LONG,
    "itemsize": _LONG,
}
_C_CONTIGUOUS = 0x1
_ALIGNED = 0x100
_WRITEABLE = 0x400
_SWAPPED_BYTEORDER = ">" if sys.byteorder == "little" else "<"


def wrap(kernel: Compiled, context: Any) -> ir.Module:
    """Return an LLVM module with the kernel's wrapper. `context` is Numba's code generator."""
    module = context.create_module(kernel.symbol)
    function = ir.Function(module, _WRAPPER, kernel.symbol)
    _, argument_list, count = function.args
    writer = _Writer(function, context)

    n_parameters = len(kernel.parameters)
    with writer.if_then(writer.icmp_signed("!=", count, _LONG(n_parameters))):
        writer.raise_error("TypeError", f"{kernel.name} takes {n_parameters} arguments.")
    objects = [writer.load(writer.gep(argument_list, [_LONG(i)])) for i in range(n_parameters)]

    # Numbers have the same types in every variant, so they are converted first.
    numbers = {}
    for parameter, python_object in zip(kernel.parameters, objects, strict=True):
        if parameter.array is None:
            numbers[parameter.name] = writer.unbox_number(python_object, parameter)

    for variant in kernel.variants:
        next_variant = function.append_basic_block("next_variant")
        values = []
        arguments = zip(kernel.parameters, objects, variant.signature.args, strict=True)
        for parameter, python_object, numba_type in arguments:
            if parameter.array is None:
                values.append(numbers[parameter.name])
            elif numba_type == types.none:
                writer.require(writer.is_none(python_object), next_variant)
                values.append(context.get_dummy_value())
            else:
                as_bytes = parameter.array.as_bytes
                values.append(writer.unbox_array(python_object, numba_type, as_bytes, next_variant))
        writer.run_and_return(variant, values, kernel.name)
        writer.position_at_end(next_variant)

    writer.raise_error(
        "TypeError",
        f"{kernel.name} is not compiled for such arrays. Each must be contiguous, aligned and of a "
        "dtype that the kernel lists, and each output must be writable.",
    )
    return module


def list_methods(kernels: list[Compiled], symbol: str) -> ir.Module:
    """Return an LLVM module with the array from which Python makes the kernels' functions."""
    module = ir.Module(symbol)
    methods = []
    for kernel in kernels:
        text = cgutils.make_bytearray(kernel.name.encode() + b"\0")
        name = cgutils.global_constant(module, f"{kernel.symbol}.name", text)
        function = ir.Function(module, _WRAPPER, kernel.symbol)
        methods.append(_METHOD([name.bitcast(_POINTER), function, _METH_FASTCALL, None]))

    # An empty entry ends the array.
    methods.append(_METHOD(None))
    array = ir.GlobalVariable(module, ir.ArrayType(_METHOD, len(methods)), symbol)
    array.initializer = array.value_type(methods)
    return module


class _Writer(ir.IRBuilder):  # type: ignore[misc]
    """Writes the steps of one wrapper."""

    def __init__(self, function: ir.Function, context: Any) -> None:
        super().__init__(function.append_basic_block("entry"))
        self._context = context
        self._imports = ir.GlobalVariable(self.module, IMPORTS_TYPE, imports.TABLE)
        self._header_size = self.ptrtoint(self._address_of("header_size"), _LONG)

    def _address_of(self, name: str) -> ir.Value:
        """The address of one of the `imports`."""
        return self.load(self.gep(self._imports, [_INT(0), _INT(imports.NAMES.index(name))]))

    def _call_python(self, name: str, result_type: ir.Type, *arguments: ir.Value) -> ir.Value:
        """Call a function of Python's C API."""
        signature = ir.FunctionType(result_type, [argument.type for argument in arguments])
        return self.call(self.bitcast(self._address_of(name), signature.as_pointer()), arguments)

    def _text(self, text: str) -> ir.Value:
        return self._context.insert_const_string(self.module, text)

    def _field(self, python_object: ir.Value, fields: dict[str, ir.Type], name: str) -> ir.Value:
        """Load one of the fields that follow an object's header."""
        structure = ir.LiteralStructType(list(fields.values()))
        start = self.bitcast(self.gep(python_object, [self._header_size]), structure.as_pointer())
        return self.load(self.gep(start, [_INT(0), _INT(list(fields).index(name))]))

    def _equals(self, value: ir.Value, number: int) -> ir.Value:
        return self.icmp_signed("==", value, value.type(number))

    def is_none(self, python_object: ir.Value) -> ir.Value:
        return self.icmp_unsigned("==", python_object, self._address_of("None"))

    def require(self, condition: ir.Value, otherwise: ir.Block) -> None:
        """Go on if the condition holds, and jump to `otherwise` if it does not."""
        satisfied = self.append_basic_block("satisfied")
        self.cbranch(condition, satisfied, otherwise)
        self.position_at_end(satisfied)

    def raise_error(self, exception: str, message: str) -> None:
        exception_type = self._address_of(exception)
        self._call_python("PyErr_SetString", ir.VoidType(), exception_type, self._text(message))
        self.ret(_POINTER(None))

    def unbox_number(self, python_object: ir.Value, parameter: Parameter) -> ir.Value:
        """Convert a Python number, or return with the error that Python raised."""
        if parameter.annotation is float:
            number = self._call_python("PyFloat_AsDouble", _DOUBLE, python_object)
        elif parameter.annotation is int:
            number = self._call_python("PyLong_AsLongLong", _LONG, python_object)
        else:
            number = self._equals(self._call_python("PyObject_IsTrue", _INT, python_object), 1)
        error = self._call_python("PyErr_Occurred", _POINTER)
        with self.if_then(cgutils.is_not_null(self, error), likely=False):
            self.ret(_POINTER(None))
        return number

    def unbox_array(
        self, array: ir.Value, array_type: Any, as_bytes: bool, otherwise: ir.Block
    ) -> ir.Value:
        """Numba's view of a NumPy array. Jumps to `otherwise` if it is not such an array."""
        # An object's type is the last field of its header.
        header_end = self.bitcast(self.gep(array, [self._header_size]), _POINTER.as_pointer())
        object_type = self.load(self.gep(header_end, [_LONG(-1)]))
        ndarray = self._address_of("ndarray")
        is_array = self._call_python("PyType_IsSubtype", _INT, object_type, ndarray)
        self.require(self._equals(is_array, 1), otherwise)

        # Check its layout.
        required_flags = _C_CONTIGUOUS | _ALIGNED
        if array_type.mutable:
            required_flags |= _WRITEABLE
        flags = self.and_(self._field(array, _ARRAY_FIELDS, "flags"), _INT(required_flags))
        self.require(self._equals(flags, required_flags), otherwise)
        ndim = self._field(array, _ARRAY_FIELDS, "ndim")
        self.require(self._equals(ndim, array_type.ndim), otherwise)

        # Check its dtype, or measure it in bytes if any dtype will do.
        dtype = self._field(array, _ARRAY_FIELDS, "dtype")
        itemsize = self._field(dtype, _DTYPE_FIELDS, "itemsize")
        expected = as_dtype(array_type.dtype)
        lengths = self._field(array, _ARRAY_FIELDS, "shape")
        shape = [self.load(self.gep(lengths, [_LONG(axis)])) for axis in range(array_type.ndim)]
        if as_bytes:
            shape[0] = self.mul(shape[0], itemsize)
        else:
            kind = self._field(dtype, _DTYPE_FIELDS, "kind")
            self.require(self._equals(kind, ord(expected.kind)), otherwise)
            self.require(self._equals(itemsize, expected.itemsize), otherwise)
            byteorder = self._field(dtype, _DTYPE_FIELDS, "byteorder")
            self.require(self.not_(self._equals(byteorder, ord(_SWAPPED_BYTEORDER))), otherwise)

        # The array is contiguous, so its strides follow from its shape.
        strides = [_LONG(expected.itemsize)]
        for length in reversed(shape[1:]):
            strides.insert(0, self.mul(strides[0], length))
        view = self._context.make_array(array_type)(self._context, self)
        data = self.bitcast(self._field(array, _ARRAY_FIELDS, "data"), view.data.type)
        populate_array(view, data, shape, strides, itemsize=strides[-1], meminfo=None)
        return view._getvalue()

    def run_and_return(self, variant: Variant, arguments: list[ir.Value], name: str) -> None:
        """Call a compiled variant without the GIL, and return its result to Python."""
        convention = self._context.call_conv
        result_type = variant.signature.return_type
        argument_types = variant.signature.args
        signature = convention.get_function_type(result_type, argument_types)
        callee = ir.Function(self.module, signature, variant.symbol)

        thread_state = self._call_python("PyEval_SaveThread", _POINTER)
        status, result = convention.call_function(
            self, callee, result_type, argument_types, arguments
        )
        self._call_python("PyEval_RestoreThread", ir.VoidType(), thread_state)

        # A kernel can fail only if it was compiled with bounds checks.
        with self.if_then(status.is_error, likely=False):
            self.raise_error("IndexError", f"{name} went outside an array.")
        self.ret(self._box(result, result_type))

    def _box(self, value: ir.Value, numba_type: Any) -> ir.Value:
        """A new reference to a kernel's result: None, a number or a tuple of numbers."""
        if numba_type == types.none:
            self._call_python("Py_IncRef", ir.VoidType(), self._address_of("None"))
            return self._address_of("None")
        if numba_type == types.boolean:
            return self._call_python("PyBool_FromLong", _POINTER, self.zext(value, _LONG))
        if numba_type == types.float64:
            return self._call_python("PyFloat_FromDouble", _POINTER, value)
        if numba_type == types.int64:
            return self._call_python("PyLong_FromLongLong", _POINTER, value)

        result = self._call_python("PyTuple_New", _POINTER, _LONG(len(numba_type)))
        with self.if_then(cgutils.is_null(self, result), likely=False):
            self.ret(result)
        for position, member_type in enumerate(numba_type):
            member = self._box(self.extract_value(value, position), member_type)
            with self.if_then(cgutils.is_null(self, member), likely=False):
                self.ret(member)
            self._call_python("PyTuple_SetItem", _INT, result, _LONG(position), member)
        return result
