"""Handing packs over to a folder on this machine, from any server: `export --local` and `sync`."""
