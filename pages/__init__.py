"""One short script a page: widgets and layout, no arithmetic."""
