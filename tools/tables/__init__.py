"""Tables: attached files are read into them, and queries run over them, both in a child process."""
