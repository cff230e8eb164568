# The power is as quick as divsteps here, and square roots share its code.
inversion: power
# The key exchange has copies of its eight plain squares. The other four would need 1,350 more.
inline_kernels: 2800
# A square costs more than four sums.
lean_addition: 1
