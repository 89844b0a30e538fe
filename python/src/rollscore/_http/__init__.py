"""Connections to a server, and the requests for rewards that go over them."""
