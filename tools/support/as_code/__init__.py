"""For "Copy as code": a set-up as a script, and its rewordings as a diff."""
