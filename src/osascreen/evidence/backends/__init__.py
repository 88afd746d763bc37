"""Two ways to run a language model behind one interface: in this process, or on a server."""
