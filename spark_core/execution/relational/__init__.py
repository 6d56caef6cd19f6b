"""The operators of DataFrame plans. Their shapes are known when they are made, and their streams hold only batches."""
