"""Finds the comments that their code plainly contradicts. A false alarm costs more than a miss."""
