"""One visitor's data sets, each with its history, and the rules for changing them."""
