"""What makes a public copy safe: who is asking, their limits, and what they may reach and spend."""
