site_name: napari-epartition
theme: readthedocs
markdown_extensions: [tables, fenced_code]
nav:
  - Tutorial: index.md
  - How to:
      - From a plate to a figure: plate.md
      - Cells with their nuclei: cells.md
      - Count positive cells: positive.md
      - Correct an epithelium: correct-epithelium.md
      - Teach it your cells: learn.md
      - Work with other tools: other-tools.md
      - Segment a boundary map: boundary-map.md
      - Segment large images: large-images.md
      - Improve a poor result: poor-results.md
  - Reference:
      - Python API: api.md
      - Command line: command-line.md
      - Settings: settings.md
      - Files and tables: files.md
  - Background:
      - Method: method.md
      - The detector: detector.md
      - Figures: figures.md
      - Architecture: architecture.md
exclude_docs: '*.py*'
