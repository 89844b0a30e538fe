"""Uploads and their groups, across lost connections and restarts of the server."""
