"""One frozen value describes the open work. Undo, saving, presets and Copy as command all read it."""
