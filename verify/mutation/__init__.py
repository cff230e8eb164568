"""Plants faults in the generated assembly, to see that the proofs find them."""
