"""What the person sees: `web` is the browser, `cli` the terminal, and `render` serves both."""
