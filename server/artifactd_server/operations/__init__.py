"""One module for each RPC. An operation takes a request and returns its reply, encoded."""
