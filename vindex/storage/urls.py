"""The URL that names an asset: one spelling for each object, and no secret in it."""

import hashlib
import os
import re
from urllib.parse import unquote

from vindex.errors import VindexError
from vindex.storage import filesystems

_SCHEMES = ("s3", *filesystems.SCHEMES, "http", "https")
_SCHEME = re.compile(f"({'|'.join(_SCHEMES)})://", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"(\w+::)*[a-z][a-z0-9+]+://", re.IGNORECASE)  # also cache::s3://
_BUCKET = re.compile(r"[\w.-]+", re.ASCII)
_SSH_ADDRESS = re.compile(r"([\w.-]+@)?([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?", re.ASCII)
# These parameters say which object is meant, so they stay in its name.
_NAMING = re.compile(
    r"(asset|file|media|video|version)?_?id|v|version|generation|snapshot|file|filename|name|path"
)
# These only grant access, or shape the response, so they are dropped: S3's and its relatives',
# CloudFront's, Azure's, Akamai's, and the usual names of home-made ones.
_SIGNING = re.compile(
    r"x-(amz|goog|oss|obs)-.*|x-id|response-.*|awsaccesskeyid|googleaccessid|key-pair-id|policy"
    r"|s(v|s|rt|p|e|t|ip|pr|r|i|dd|es|k[a-z]+|[a-z]?u?oid|cid)|rsc[cdelt]|hdnts|hdnea|exp|md5|hash"
    r"|.*(token|signature|secret|password|hmac|credential|expires|api[-_]?key).*|sig|auth.*|jwt"
)


def is_url(path: str) -> bool:
    return _SCHEME.match(path) is not None


def is_web(url: str) -> bool:
    """Only a web address has a query and percent-encoding. Any other URL is taken literally."""
    return url.startswith(("http://", "https://"))


def is_absolute(path: str) -> bool:
    return is_url(path) or os.path.isabs(path)


def separator(path: str) -> str:
    return "/" if is_url(path) else os.sep


def public(text: str) -> str:
    """A URL as it is stored and shown. Any other text is returned as it is.

    A key in a bucket is taken literally, as the AWS command line takes it. A web address loses its
    password and signature: `https://me:pw@host/a.mp4?id=7&token=x` is `https://host/a.mp4?id=7`.
    """
    if not (scheme := _SCHEME.match(text)):
        return text
    start, rest = scheme[0].lower(), text[scheme.end() :]
    if is_web(start):
        return _public_address(start + rest)
    place, _, key = rest.partition("/")
    pattern, form = (
        (_SSH_ADDRESS, "[USER@]HOST[:PORT]/PATH") if start == "sftp://" else (_BUCKET, "BUCKET/KEY")
    )
    if not pattern.fullmatch(place) or re.search(r"\?(.*&)?(sig|[\w-]*signature)=", key, re.I):
        raise VindexError(  # It does not quote the URL, which may hold a secret.
            f"Write that URL as {start}{form}, with no password or signature. Credentials come "
            "from the store's usual settings, such as the AWS_* variables or ~/.ssh."
        )
    return (start + rest).rstrip("/")


def absolute(text: str) -> str:
    """A path or a URL, as the index would store it."""
    return public(text) if is_url(text) else os.path.abspath(text)


def shown(text: str) -> str:
    """As `public`, for a message about text that may be no valid URL."""
    try:
        refuse_other_schemes(text)
        return public(text)
    except VindexError:
        return f"{text.partition('://')[0]}://..."


def refuse_other_schemes(text: str) -> None:
    if not is_url(text) and (scheme := _OTHER_SCHEME.match(text)):
        known = ", ".join(f"{name}://" for name in _SCHEMES)
        raise VindexError(f"vindex reads paths and {known} URLs, but not {scheme[0]} URLs.")


def _public_address(text: str) -> str:
    import httpx

    try:
        url = httpx.URL(text)
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if not url.host:
        raise VindexError("That is not a valid web address.")  # It may hold a secret.
    path, _, query = url.raw_path.decode().partition("?")
    naming, unknown = list[str](), list[str]()
    for parameter in sorted(filter(None, query.split("&"))):
        name = unquote(parameter.partition("=")[0]).lower()
        if _NAMING.fullmatch(name):
            naming.append(parameter)
        elif not _SIGNING.fullmatch(name):
            unknown.append(parameter)
    address = f"{url.scheme}://{url.netloc.decode()}{path}"
    address += f"?{'&'.join(naming)}" if naming else ""
    # An unknown parameter may be a secret, or may be all that tells two objects apart. A hash of
    # it is safe either way.
    if unknown:
        return f"{address}#{hashlib.sha256('&'.join(unknown).encode()).hexdigest()[:12]}"
    return f"{address}#{url.fragment}" if re.fullmatch("[0-9a-f]{12}", url.fragment) else address


def parent(url: str) -> str:
    """The folder that holds an object. A bucket or a host is its own parent."""
    above = _path_part(url).rpartition("/")[0]
    return url if above.endswith(":/") and above.count("/") == 1 else above


def is_under(url: str, root: str) -> bool:
    """Whether a public URL lies in a root, however its server reads "..", "%2e%2e" or "..\\"."""
    decoded = re.sub("[\t\r\n]", "", unquote(unquote(_path_part(url))))  # URL parsers drop these.
    steps = re.split(r"[/\\;?#]", decoded)
    is_inside = url == root or url.startswith(root.rstrip("/") + "/")
    return is_url(root) and is_inside and ".." not in steps


def as_path(url: str) -> str:
    """Its folders and name as a download would have them: with no query, and "%20" as a space."""
    return unquote(_path_part(url)) if is_web(url) else url


def _path_part(url: str) -> str:
    return re.split("[?#]", url)[0] if is_web(url) else url
