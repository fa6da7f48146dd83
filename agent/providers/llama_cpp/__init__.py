"""The built-in model: downloading its file, and running it in a llama.cpp server."""
