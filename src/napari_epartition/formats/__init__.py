"""Reading image files with their axes and calibration, and writing labels."""
