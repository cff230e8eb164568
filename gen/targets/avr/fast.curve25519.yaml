table:
  teeth: 6
  tables: 7
short_scalars: 1
pinned_entries: 256
