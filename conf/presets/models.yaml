# Lists of CPU models that the presets share.
