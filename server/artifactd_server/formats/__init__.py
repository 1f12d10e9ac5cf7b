"""Turning the bytes of packs and definitions into messages. Nothing here does any I/O."""
