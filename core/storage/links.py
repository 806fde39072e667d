"""A Spec as a piece of a web address."""

import base64
import zlib

from ..notes import InputError
from ..spec import Spec
from .document import MOST_BYTES, Upload, damaged, read_document, write_document

DIGEST_LENGTH = 12
# zlib's checksum can let a changed character through, and gzip's does not. Either is read.
_GZIP, _GZIP_OR_ZLIB = 31, 47


def encode_link(bundled: str | None, digest: str, spec: Spec) -> str:
    document = write_document(spec, data=bundled, digest=digest[:DIGEST_LENGTH])
    return base64.urlsafe_b64encode(zlib.compress(document, 9, _GZIP)).decode().rstrip("=")


def decode_link(token: str, upload: Upload | None = None) -> tuple[Spec, str | None, str]:
    """The Spec, the name of its bundled data set if it has one, and the start of the data's digest.

    The checksum is what tells a damaged link from a different analysis.
    """
    stream = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        content = stream.decompress(base64.urlsafe_b64decode(token + "=" * (-len(token) % 4)), MOST_BYTES)
    except (ValueError, zlib.error) as error:
        raise damaged("link") from error
    if not stream.eof:
        raise damaged("link")
    spec, document = read_document(content, "link", upload)
    name, digest = document.get("data"), document.get("digest")
    if not isinstance(name, str | None) or not isinstance(digest, str):
        raise damaged("link")
    return spec, name, digest


def require_same_data(digest: str, in_link: str) -> None:
    if digest[:DIGEST_LENGTH] != in_link:
        raise InputError(
            "The data here is not the data that this link was made from, so the numbers would differ."
        )
