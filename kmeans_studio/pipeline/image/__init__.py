"""The stages for a picture: prepare, count, fit, render, arrange, goals and result, in that order."""
