"""The kernels as a shared library. docs/kernel.md explains how it is built and loaded.

`loader` opens the library for one of the `targets`, and the rest of fastroc calls it through
`kernels`. `manifest` lists a package's libraries, and `sources` says whether they are stale.

The other modules build a library, and need the `build` extra. `builder` runs `compiler` in child
processes, and then `linker`. `cache` keeps what they make. `wrapper` and `support` write the parts
of the library that are not kernels.
"""
