"""The packs that ollama-intern-mcp writes: recognizing, converting, comparing, searching and showing them."""
