"""What a fit says about its terms, and how sure that is."""
