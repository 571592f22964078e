"""Reading the book's source: its pages, citations, drawings and checked numbers."""
