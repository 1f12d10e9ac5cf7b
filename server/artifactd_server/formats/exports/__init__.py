"""The files that we write. Their header is the only format of ours that is stored on disk."""
