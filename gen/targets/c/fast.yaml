format: 1
flash: 256 * 1024
inline: true
fuse: true
inversion: power
keccak: unrolled
table:
  teeth: 6
  tables: 7
