"""What the hot loops stand on.

| Module | Job |
|---|---|
| `compiling` | The `kernel` and `inline` decorators |
| `simd`, `lowering`, `scalars` | Short vectors and typed scalars, for use inside kernels |
| `processor` | The width of its vector registers |
| `threads`, `ahead` | The thread pool, and working ahead of a reader |
| `fingerprint` | All that one kernel's machine code depends on |
| `cache`, `folders` | Checked files of machine code, and the folders that hold them |
| `warmup` | Compiling ahead, in child processes |
"""
