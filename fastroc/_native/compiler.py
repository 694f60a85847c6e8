"""Compile kernel modules to object files. `builder` runs this in a child process:

    python -m fastroc._native.compiler FOLDER TARGET SYSTEM MODULE...

Numba turns each variant of each kernel into optimised LLVM IR. The variants of one module are
linked with their wrappers, and LLVM emits them as one object file. Kernels allocate nothing, so
that file needs nothing of Numba when it runs.
"""

from __future__ import annotations

import gc
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import filelock
import llvmlite.binding as llvm
import numba

from .._kernels.decorators import JIT_OPTIONS, Compiled, declared_in, variant_symbols
from . import cache, imports, linker, support, wrapper
from .targets import Target, host_architecture, names_for

_KERNELS = f"{__package__.removesuffix('._native')}._kernels"
# LLVM itself may call these, and every system has them.
_C_FUNCTIONS = {"memcpy", "memmove", "memset"}


def compile_missing(folder: Path, target: Target, module_names: list[str]) -> None:
    """Write each module's object file, unless another process gets there first."""
    # The first round leaves a locked module to its owner. The second waits for that owner.
    for timeout in (0, -1):
        for name in module_names:
            file = folder / cache.object_name(name, target)
            lock = filelock.FileLock(f"{file}.lock")
            try:
                lock.acquire(timeout)
            except filelock.Timeout:
                continue
            if cache.read(file) is None:
                cache.write(file, _object_file(folder, name, target))
            lock.release()


def _object_file(folder: Path, name: str, target: Target) -> bytes:
    if name == cache.SUPPORT:
        code = llvm.parse_assembly(str(support.module_for(target.architecture)))
        baseline = target._replace(name=names_for(target.architecture)[-1])
        return _emit(code, support.EXPORTED, baseline)

    # Most of the work is the same for every system, so its result is kept too.
    file = folder / cache.bitcode_name(name, target, llvm.llvm_version_info[0])
    bitcode = cache.read(file)
    if bitcode is None:
        bitcode = _compile_module(importlib.import_module(f"{_KERNELS}.{name}")).as_bitcode()
        cache.write(file, bitcode)
    return _emit(llvm.parse_bitcode(bitcode), {imports.methods_symbol(name)}, target)


def _compile_module(module: ModuleType) -> Any:
    """Compile every kernel and routine of a module into one LLVM module."""
    # Numba insists on linking what it compiles. That copy never runs, so any address will do.
    for symbol in variant_symbols():
        llvm.add_symbol(symbol, 1)

    functions = declared_in(module)
    parts = []
    for function in functions:
        parts += _compile_function(function)

    symbol = imports.methods_symbol(module.__name__.rpartition(".")[2])
    kernels = [function for function in functions if function.is_kernel]
    parts.append(llvm.parse_assembly(str(wrapper.list_methods(kernels, symbol))))
    linked = _link(parts, shared=variant_symbols() | {symbol})
    _check_self_contained(linked)
    return linked


def _compile_function(function: Compiled) -> list[Any]:
    """Return an LLVM module for each variant, and for a kernel one more with its wrapper."""
    parts = []
    for variant in function.variants:
        compile_now = numba.njit(variant.signature, no_cpython_wrapper=True, **JIT_OPTIONS)
        (result,) = compile_now(function.function).overloads.values()
        part = llvm.parse_assembly(result.library.get_llvm_str())
        part.get_function(result.fndesc.llvm_func_name).name = variant.symbol
        parts.append(part)
    if function.is_kernel:
        parts.append(llvm.parse_assembly(str(wrapper.wrap(function, result.target_context))))
    return parts


def _link(parts: list[Any], shared: set[str]) -> Any:
    """Join LLVM modules, and hide all but the shared names, since others could clash."""
    linked = parts[0]
    for part in parts[1:]:
        linked.link_in(part)
    for value in [*linked.functions, *linked.global_variables]:
        if not value.is_declaration and value.name not in shared:
            value.linkage = "internal"
    linked.verify()
    return linked


def _check_self_contained(linked: Any) -> None:
    """Refuse code that needs what the library will not have, such as Numba's runtime."""
    provided = variant_symbols() | _C_FUNCTIONS | {imports.TABLE}
    for value in [*linked.functions, *linked.global_variables]:
        is_llvm_intrinsic = value.name.startswith("llvm.")
        if value.is_declaration and not is_llvm_intrinsic and value.name not in provided:
            raise RuntimeError(
                f"A kernel needs {value.name}, which is not there at run time. "
                "Kernels may not allocate, raise or print."
            )


def _emit(code: Any, exported: set[str], target: Target) -> bytes:
    """Translate an LLVM module to an object file. Only the `exported` names leave the library."""
    for value in [*code.functions, *code.global_variables]:
        if value.name in exported and target.system == "win32":
            value.storage_class = "dllexport"
        elif value.name.startswith("fastroc.") and value.linkage.name != "internal":
            value.visibility = "hidden"

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.initialize_native_asmparser()
    triple = _triple(target)
    machine = llvm.Target.from_triple(triple).create_target_machine(
        cpu=target.processor, features=target.features, opt=3, reloc="pic", codemodel="small"
    )
    code.triple = triple
    code.data_layout = str(machine.target_data)
    return machine.emit_object(code)


def _triple(target: Target) -> str:
    """Return LLVM's name for a target's architecture and system."""
    if target.system == "win32":
        return f"{target.architecture}-w64-windows-gnu"
    if target.system == "darwin":
        return f"{target.architecture}-apple-macosx{linker.MACOS_VERSION}"
    if target.architecture == host_architecture() and target.system == sys.platform:
        return llvm.get_process_triple()
    return f"{target.architecture}-unknown-linux-gnu"


if __name__ == "__main__":
    # Numba makes millions of objects that last, and looking among them for garbage is wasted time.
    gc.set_threshold(1_000_000)
    folder, target_name, system, *module_names = sys.argv[1:]
    target = Target(target_name, system, checks_bounds=bool(numba.config.BOUNDSCHECK))
    compile_missing(Path(folder), target, module_names)
