"""The apps and loops to compare with. They run as scripts, in an environment of their own."""
