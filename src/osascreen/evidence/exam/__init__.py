"""The exam that a pair of language models must pass before its cards are relied on."""
