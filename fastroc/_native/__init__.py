"""The builder and the loader of the kernels' machine code. docs/kernel.md explains both.

`targets` names the processors, and `store` keeps one file for each kernel module and target.
`builder` fills the store, by running `compiler` in child processes. `loader` links the files into
this process, and the rest of the library calls them through `kernels`.

Only `compiler` and `wrapper` import Numba, so a user's process never does.
"""
