"""The only code that knows earlier formats."""
