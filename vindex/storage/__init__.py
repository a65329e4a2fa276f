"""Footage that lies behind a URL: in an S3 bucket, or on a web server.

Each kind of store implements `types.Store`. The rest of vindex reaches them through `system.disk`,
which answers the same questions for a path and for a URL.
"""
