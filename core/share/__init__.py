"""Getting an analysis out and back in: links, files, the store, the report and the script."""
