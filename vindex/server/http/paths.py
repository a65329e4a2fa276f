"""The kinds of URL that the middleware treats differently."""

PROBES = ("/api/health", "/api/ready")  # need no token


def is_api(path: str) -> bool:
    """Everything but the web page's own files and the OpenAPI document, which are public."""
    return path not in ("/", "/openapi.json") and not path.startswith("/static/")
