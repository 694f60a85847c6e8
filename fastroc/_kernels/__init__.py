"""The source of the kernels, in Numba. docs/kernel.md is the map.

Only the compiler imports these modules. The library calls their machine code, through
`fastroc._native.kernels`.
"""
