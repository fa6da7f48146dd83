"""The built-in tools. catalog.py lists them. None imports its library before it is first used."""
