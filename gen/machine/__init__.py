"""Instructions, kernels and register allocation, for any ISA."""
