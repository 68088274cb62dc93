"""Everything but a file's content that decides what its chunk holds."""

from dataclasses import dataclass

from crawl_pipeline.model.fields import Fields
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.model.urls import Rewrite
from crawl_pipeline.warehouse.records import fingerprint

# Raise this when the same input file would give other rows.
EXTRACTOR_VERSION = 4


@dataclass(frozen=True)
class Shaping:
    rewrite: Rewrite
    columns: dict[str, str]
    own_fields: Fields = ()

    @classmethod
    def of(cls, settings: SiteSettings, rewrite: Rewrite) -> Shaping:
        """`rewrite` is a separate argument, since a published day keeps the rules that it was first read with."""
        return cls(rewrite, settings.columns, settings.own_fields)

    def version(self, digest: str) -> str:
        found = sorted(field.chunk_column for field in self.own_fields)
        return fingerprint([digest, EXTRACTOR_VERSION, self.rewrite, self.columns, found])
