"""Runs an optimized plan. Stages run as soon as they are known, and what they give decides the next."""
