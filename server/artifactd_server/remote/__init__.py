"""Fetching artifacts over HTTP, from the origins that the operator allows."""
