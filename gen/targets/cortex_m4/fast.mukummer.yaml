# Between whole blocks, the lanes of SHAKE128 stay interleaved.
whole_blocks: 1
