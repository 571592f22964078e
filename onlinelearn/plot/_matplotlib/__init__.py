"""The renderer for PDF, SVG and PNG files: draws a `Chart` with Matplotlib."""
