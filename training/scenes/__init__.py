"""Generated scenes with known labels. `mixture.paint` draws one."""
