"""Recognizing, converting, comparing, searching and showing packs.

A *pack* is the JSON file that the *producer*, ollama-intern-mcp, writes about an incident, a repository or a
change, with a markdown file beside it. Its *brief* holds the findings. Its *slug* is its file's name without
`.json`.
"""
