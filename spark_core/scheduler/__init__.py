"""Decides which task runs when. `state` has the decisions and no I/O; `runner` carries them out."""
