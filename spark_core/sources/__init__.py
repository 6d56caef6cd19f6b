"""Reading and writing files: one module for each format, and the listing and committing that they share."""
