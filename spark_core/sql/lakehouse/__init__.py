"""Delta and Iceberg tables. Their libraries keep the logs; our engine reads the files and works out the changes."""
