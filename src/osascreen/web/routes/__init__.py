"""What each address does: parse, call the library, show."""
