name: napari-epartition
# The same as the name. napari titles a dock by one from its menus and by the other from code, and
# would open a widget twice if they differed.
display_name: napari-epartition
categories: [Segmentation, Measurement]
contributions:
  commands:
    - id: napari-epartition.segment
      title: Segment cells or nuclei
      python_name: napari_epartition.widget.segment:Segment
    - id: napari-epartition.measure
      title: Measure labels
      python_name: napari_epartition.widget.measure:Measure
    - id: napari-epartition.folder
      title: Segment and review a folder
      python_name: napari_epartition.widget.folder:Folder
    - id: napari-epartition.read
      title: Open with axes and pixel size
      python_name: napari_epartition.widget.reader:get_reader
    - id: napari-epartition.open
      title: Open with axes and pixel size...
      python_name: napari_epartition.widget.open_command:open_images
    - id: napari-epartition.nuclei
      title: Generated nuclei
      python_name: napari_epartition.widget.reader:nuclei_sample
    - id: napari-epartition.epithelium
      title: Generated epithelium
      python_name: napari_epartition.widget.reader:epithelium_sample
    - id: napari-epartition.volume
      title: Generated volume of nuclei
      python_name: napari_epartition.widget.reader:volume_sample
  widgets:
    - command: napari-epartition.segment
      display_name: Segment
    - command: napari-epartition.measure
      display_name: Measure
    - command: napari-epartition.folder
      display_name: Folder
  menus:
    napari/layers/measure:
      - command: napari-epartition.measure
    napari/layers/segment:
      - command: napari-epartition.segment
    napari/file/io_utilities:
      - command: napari-epartition.open
  readers:
    # Only what napari cannot open itself: for any other claim, it would ask the user each time.
    - command: napari-epartition.read
      filename_patterns: ["*.czi", "*.nd2", "*.lif"]
  sample_data:
    - command: napari-epartition.nuclei
      key: nuclei
      display_name: Nuclei
    - command: napari-epartition.epithelium
      key: epithelium
      display_name: Epithelium
    - command: napari-epartition.volume
      key: volume
      display_name: Nuclei (3D)
