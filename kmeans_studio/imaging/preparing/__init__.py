"""What is done to the pixels before any colour is counted. Nothing here needs a compiled kernel."""
