"""The clinic's page and the JSON API: a thin layer over the library."""
