"""From files to a folder of labels, tables and pictures."""
