flash: 40 * 1024
table:
  teeth: 6
  tables: 6
short_scalars: 1
pinned_entries: 128
