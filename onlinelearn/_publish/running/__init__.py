"""Running the pages, each in a process of its own, and reusing what has not changed."""
