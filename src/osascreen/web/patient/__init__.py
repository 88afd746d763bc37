"""One patient: the form, the images and the result."""
