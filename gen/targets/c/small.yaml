format: 1
flash: 64 * 1024
inline: false
fuse: true
inversion: power
keccak: compact
table: none
