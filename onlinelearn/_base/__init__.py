"""What every layer needs and none owns: checks, limits, seeds, files, threads and compiling."""
