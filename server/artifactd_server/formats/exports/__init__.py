"""The files that we write. Their header is our one stored format."""
