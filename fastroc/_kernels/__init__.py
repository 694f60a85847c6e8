"""All of fastroc's Numba code: arrays in, arrays out. docs/kernel.md is the map."""
