"""Reading documents, and finding passages in them."""
