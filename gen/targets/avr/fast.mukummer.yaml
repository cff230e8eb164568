# Three of the ladder's four large constants become multiples of 255, which is 256 - 1.
ladder_scale: 15
# Key exchange and verification share one loop, which calls the long parts of its kernels directly.
shared_ladder: 1
# The ladder's step takes 4,296 of these bytes, and the combs' addition 1,848.
inline_kernels: 6150
# A square costs more than four sums.
lean_addition: 1
