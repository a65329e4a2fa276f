"""Footage that lies behind a URL: in a cloud's bucket, or on an SFTP or web server.

Each kind of store implements `types.Store`. The rest of vindex reaches them through `system.disk`,
which answers the same questions for a path and for a URL.
"""
