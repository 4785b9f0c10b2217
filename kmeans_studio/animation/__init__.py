"""Animations in few bytes: what to leave on screen between frames, and what to paint so that LZW shrinks it."""
