"""The built-in model's machinery: its file, and the llama.cpp server that runs it."""
