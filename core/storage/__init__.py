"""Getting an analysis out and back in: links, saved files and the store."""
