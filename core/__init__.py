"""Everything that Fitboard computes. Nothing in here knows about Streamlit."""
