"""Compile kernel modules to object files. `builder` runs this in a child process:

    python -m fastroc._native.compiler FOLDER TARGET MODULE...

Numba turns each variant of each kernel into optimised LLVM IR. The variants of one module are
linked with their wrappers, and LLVM emits them as one object file. Kernels allocate nothing, so
that file needs nothing of Numba when it runs.
"""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import filelock
import llvmlite.binding as llvm
import numba

from .._kernels.decorators import JIT_OPTIONS, Compiled, declared_in, variant_symbols
from . import store, wrapper
from .store import MachineCode
from .targets import Target, host_architecture

# LLVM itself may call these, and every process has them.
_C_FUNCTIONS = {"memcpy", "memmove", "memset"}


def compile_missing(folder: Path, target: Target, module_names: list[str]) -> None:
    """Write each module's machine code, unless another process gets there first."""
    # The first round leaves a locked module to its owner. The second waits for that owner.
    for timeout in (0, -1):
        for name in module_names:
            lock = filelock.FileLock(folder / f"{store.file_name(name, target)}.lock")
            try:
                lock.acquire(timeout)
            except filelock.Timeout:
                continue
            if store.read(folder, name, target) is None:
                module = importlib.import_module(f"{store.PACKAGE}._kernels.{name}")
                store.write(folder, name, target, compile_module(module, target))
            lock.release()


def compile_module(module: ModuleType, target: Target) -> MachineCode:
    """Compile every kernel and routine of a module into one object file."""
    # Numba insists on linking what it compiles. That copy never runs, so any address will do.
    for symbol in variant_symbols():
        llvm.add_symbol(symbol, 1)

    functions = declared_in(module)
    kernels = [function for function in functions if function.is_kernel]
    parts = []
    for function in functions:
        parts += _compile_function(function)

    exported = variant_symbols() | {kernel.symbol for kernel in kernels}
    linked = _link(parts, exported)
    _check_self_contained(linked)
    return MachineCode([kernel.name for kernel in kernels], _emit(linked, target))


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


def _link(parts: list[Any], exported: set[str]) -> Any:
    """Join LLVM modules, and hide all but the exported names, which could clash between files."""
    linked = parts[0]
    for part in parts[1:]:
        linked.link_in(part)
    for value in [*linked.functions, *linked.global_variables]:
        if not value.is_declaration and value.name not in exported:
            value.linkage = "internal"
    linked.verify()
    return linked


def _check_self_contained(linked: Any) -> None:
    """Refuse code that needs what the loader does not provide, such as Numba's runtime."""
    provided = variant_symbols() | _C_FUNCTIONS | wrapper.PYTHON_SYMBOLS
    for value in [*linked.functions, *linked.global_variables]:
        is_llvm_intrinsic = value.name.startswith("llvm.")
        if value.is_declaration and not is_llvm_intrinsic and value.name not in provided:
            raise RuntimeError(
                f"A kernel needs {value.name}, which is not there at run time. "
                "Kernels may not allocate, raise or print."
            )


def _emit(linked: Any, target: Target) -> bytes:
    """Translate an LLVM module to an object file that can be loaded at any address."""
    triple = llvm.get_process_triple()
    if target.architecture != host_architecture():
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        triple = f"{target.architecture}-{triple.partition('-')[2]}"
    machine = llvm.Target.from_triple(triple).create_target_machine(
        cpu=target.processor,
        features=target.features,
        opt=3,
        reloc=_relocation_model(target),
        codemodel="jitdefault",
        jit=True,
    )
    linked.triple = triple
    linked.data_layout = str(machine.target_data)
    return machine.emit_object(linked)


def _relocation_model(target: Target) -> str:
    """The kind of relocations that LLVM's run-time linker can resolve on each architecture."""
    if target.architecture == "x86_64":
        return "static"
    if target.architecture.startswith("ppc"):
        return "pic"
    return "default"


if __name__ == "__main__":
    folder, target_name, *module_names = sys.argv[1:]
    target = Target(target_name, checks_bounds=bool(numba.config.BOUNDSCHECK))
    compile_missing(Path(folder), target, module_names)
