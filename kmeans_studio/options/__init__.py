"""One row for each option. Python, the command line, Copy as command, projects and presets all read these rows."""
