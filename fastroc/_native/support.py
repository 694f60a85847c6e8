"""Write, in LLVM IR, the part that each library has besides its kernel modules.

It holds the array of `imports`. On x86-64 it also has two functions that ask the processor what it
supports. They are baseline code, so any library can be asked whether the rest of it would run.
"""

from __future__ import annotations

from llvmlite import ir

from . import imports

_INT = ir.IntType(32)
IMPORTS_TYPE = ir.ArrayType(ir.IntType(8).as_pointer(), len(imports.NAMES))
EXPORTED = {imports.TABLE, "fastroc_cpuid", "fastroc_xgetbv"}


def module_for(architecture: str) -> ir.Module:
    module = ir.Module("support")
    table = ir.GlobalVariable(module, IMPORTS_TYPE, imports.TABLE)
    table.initializer = IMPORTS_TYPE(None)
    if architecture == "x86_64":
        _add_cpuid(module)
        _add_xgetbv(module)
    return module


def _add_cpuid(module: ir.Module) -> None:
    """Add a function that takes a leaf and the number of a register, and returns that register."""
    function = ir.Function(module, ir.FunctionType(_INT, [_INT, _INT]), "fastroc_cpuid")
    leaf, wanted = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    signature = ir.FunctionType(ir.LiteralStructType([_INT] * 4), [_INT, _INT])
    constraints = "={ax},={bx},={cx},={dx},{ax},{cx}"
    registers = builder.asm(signature, "cpuid", constraints, [leaf, _INT(0)], side_effect=True)

    result = _INT(0)
    for number in range(4):
        is_wanted = builder.icmp_unsigned("==", wanted, _INT(number))
        result = builder.select(is_wanted, builder.extract_value(registers, number), result)
    builder.ret(result)


def _add_xgetbv(module: ir.Module) -> None:
    """Add a function that returns a bit for each kind of register that the system saves."""
    function = ir.Function(module, ir.FunctionType(_INT, []), "fastroc_xgetbv")
    builder = ir.IRBuilder(function.append_basic_block())
    signature = ir.FunctionType(_INT, [_INT])
    builder.ret(builder.asm(signature, "xgetbv", "={ax},{cx},~{dx}", [_INT(0)], side_effect=True))
