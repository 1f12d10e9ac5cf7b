"""JSON and YAML, whatever they hold: from bytes to values, within the limits."""
