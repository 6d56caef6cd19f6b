"""The mathematics, over `engine.passes`. Nothing here knows of params or of how models are saved."""
