"""The intermediate forms: graphs of operations, and routines of kernel calls."""
