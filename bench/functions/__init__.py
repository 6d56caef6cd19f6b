"""Every built-in function on a million rows."""
