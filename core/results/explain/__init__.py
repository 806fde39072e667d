"""What a model does with particular rows, real or made up."""
