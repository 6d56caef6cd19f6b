"""Decides which task runs when. `state` has the decisions and no I/O; a `runner` carries them out."""
