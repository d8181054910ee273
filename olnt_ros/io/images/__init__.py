"""Image messages and folders of pictures."""
