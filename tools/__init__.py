"""The built-in tools. None imports its library before it is first used."""
