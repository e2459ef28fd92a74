"""Where `data: download` finds a data set."""

from pathlib import PurePosixPath
from typing import Annotated, Self
from urllib.parse import unquote, urlsplit

from pydantic import Field, PositiveInt, field_validator, model_validator

from medpodium.config.base import ONE_OR_MANY, Settings

_CHECKSUM = r"^(md5:[0-9a-fA-F]{32}|sha256:[0-9a-fA-F]{64})$"


class WebFile(Settings):
    """One file on a web server."""

    url: str
    """Its address, which ends in its name. An archive is unpacked."""
    checksum: Annotated[str, Field(pattern=_CHECKSUM)] | None = None
    """`md5:` or `sha256:`, and the digits. Without one, the first download is recorded."""

    @property
    def name(self) -> str:
        return _file_name(self.url)

    @property
    def public_url(self) -> str:
        """The address less its query, which may hold a token."""
        return self.url.partition("?")[0]

    @field_validator("url")
    @classmethod
    def _names_a_file(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or _file_name(url) in ("", ".."):
            raise ValueError("expected an http or https address that ends in a file's name")
        if "@" in parts.netloc:
            raise ValueError("an address cannot hold a user name or a password")
        return url


def _file_name(url: str) -> str:
    return PurePosixPath(unquote(urlsplit(url).path)).name


class Download(Settings):
    """One of `files`, `kaggle` and `synapse`; or `page` alone, for data that is fetched by hand."""

    files: Annotated[list[WebFile], ONE_OR_MANY] = []
    """Files on the web. All end up in one folder."""
    kaggle: Annotated[str, Field(pattern=r"^[\w-]+/[\w.-]+$")] | None = None
    """A Kaggle data set, as `owner/name`."""
    synapse: Annotated[str, Field(pattern=r"^syn\d+$")] | None = None
    """The id of a file on Synapse."""
    version: PositiveInt | None = None
    """The version on Kaggle or Synapse. Without one, that of the first download is kept to."""
    page: str = ""
    """The page on which to register, or to ask for the data."""

    @property
    def source(self) -> str:
        """What is downloaded, in words. Blank for data that is fetched by hand."""
        if self.kaggle or self.synapse:
            return f"Kaggle {self.kaggle}" if self.kaggle else f"Synapse {self.synapse}"
        return ", ".join(file.public_url for file in self.files)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = sum(map(bool, (self.files, self.kaggle, self.synapse)))
        if given > 1 or not (given or self.page):
            raise ValueError("give one of 'files', 'kaggle' and 'synapse', or else 'page'")
        if self.version and not (self.kaggle or self.synapse):
            raise ValueError("'version' is for Kaggle and Synapse")
        if len({file.name.casefold() for file in self.files}) < len(self.files):
            raise ValueError("two of the files have the same name")
        return self
