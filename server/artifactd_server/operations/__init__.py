"""One module for each RPC. An operation returns its response serialized, less the envelope."""
