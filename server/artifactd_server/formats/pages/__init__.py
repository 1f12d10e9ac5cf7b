"""Markdown that is rendered from a pack's JSON: pages for a docs site, and snippets for a chat."""
