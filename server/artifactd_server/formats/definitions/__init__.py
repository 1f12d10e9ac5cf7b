"""Asterdoc's definitions and registries, and the outline that an inspect gives of a definition or a pack."""
