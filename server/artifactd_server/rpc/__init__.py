"""The gRPC server. Below this package, nothing knows of gRPC."""
