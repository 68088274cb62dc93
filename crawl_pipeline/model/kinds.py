"""Every kind of finding, declared once."""

from typing import Literal, NamedTuple

from crawl_pipeline.model.fields import Fields, page_fields


class Kind(NamedTuple):
    kind: str
    direction: Literal["worse", "better", "neutral"]
    label: str
    phrase: str  # This ends a sentence about one page or many, as in "All 20 pages in /sale/ became noindex".
    urgent: bool = False  # An urgent kind is critical on an important page.
    # What is left of the page: one that may be indexed, one that works but may not, or none that works.
    leaves: Literal["indexable", "hidden", "nothing"] = "indexable"


def _loss(kind: str, label: str, phrase: str, urgent: bool = False) -> Kind:
    return Kind(kind, "worse", label, phrase, urgent, "nothing")


def _hiding(kind: str, label: str, phrase: str) -> Kind:
    return Kind(kind, "worse", label, phrase, urgent=True, leaves="hidden")


# The gravest come first.
_KINDS = (
    _loss("became_error", "Became an error", "began to fail", urgent=True),
    _hiding("became_noindex", "Became noindex", "became noindex"),
    _hiding("back_but_noindex", "Answers again, but is noindex", "came back as noindex"),
    _loss("moved_to_noindex", "Now redirects to a noindex page", "began to redirect to a noindex page", urgent=True),
    _hiding("became_non_indexable", "No longer indexable", "stopped being indexable"),
    _hiding("canonical_elsewhere", "Canonical now points elsewhere", "got a canonical that points elsewhere"),
    _loss("blocked", "Now blocked by robots.txt", "became blocked by robots.txt", urgent=True),
    _loss("redirect_loop", "New redirect loop", "began to redirect in a loop", urgent=True),
    _loss("redirect_to_error", "Now redirects to an error", "began to redirect to an error", urgent=True),
    _loss("moved_to_one_page", "Now redirects, like others, to one page", "began to redirect to one page", urgent=True),
    _loss("moved_off_site", "Now redirects to another site", "began to redirect to another site", urgent=True),
    _loss("broken_link", "Newly broken internal link", "turned up as the broken end of a link"),
    _loss("new_error", "New URL that answers with an error", "turned up with an error"),
    _loss("redirect_chain", "New or longer redirect chain", "got a longer redirect chain"),
    Kind("slower", "worse", "Slower", "became slower"),
    Kind("score_fell", "worse", "Score fell", "got a lower score"),
    _loss("fetch_failed", "Failed to load", "failed to load"),
    _loss("unlinked", "No longer linked", "stopped being linked"),
    _loss("not_crawled", "Still linked, but not crawled", "went uncrawled, though still linked"),
    _loss("disappeared", "Disappeared", "disappeared"),
    Kind("recovered", "better", "Recovered", "recovered"),
    Kind("fixed_by_redirect", "better", "Error fixed by a redirect", "got a redirect for an error", leaves="nothing"),
    Kind("error_gone", "better", "Error no longer met", "stopped turning up as an error", leaves="nothing"),
    Kind("became_indexable", "better", "Became indexable", "became indexable"),
    Kind("page_returned", "better", "Crawled, after being out of reach", "came back within reach"),
    Kind("redirect_shortened", "better", "Shorter redirect chain", "got a shorter redirect chain", leaves="nothing"),
    Kind("faster", "better", "Faster", "became faster"),
    Kind("score_rose", "better", "Score rose", "got a higher score"),
    Kind("respelled", "neutral", "URLs respelled", "got another spelling"),
    Kind("new_page", "neutral", "New page", "appeared"),
    Kind("moved", "neutral", "Moved", "moved", leaves="nothing"),
    Kind("status_changed", "neutral", "Status changed", "changed status"),
    Kind("indexability_changed", "neutral", "Indexability left empty, or filled in", "changed indexability"),
    Kind("canonical_changed", "neutral", "Canonical removed, or now its own", "changed canonical"),
    Kind("redirect_added", "neutral", "New redirect", "began to redirect", leaves="nothing"),
    Kind("redirect_removed", "neutral", "Redirect no longer met", "stopped redirecting", leaves="nothing"),
    Kind("redirect_retargeted", "neutral", "Redirect goes elsewhere", "got another target", leaves="nothing"),
    Kind("redirect_status", "neutral", "Redirect changed its status", "changed redirect status", leaves="nothing"),
)
WORSE_KINDS = tuple(kind.kind for kind in _KINDS if kind.direction == "worse")


def kinds(own: Fields) -> list[Kind]:
    words = {field.name: field.name.replace("_", " ") for field in page_fields(own) if field.is_news}
    return [
        *_KINDS,
        *(
            Kind(f"{name}_changed", "neutral", f"{text.capitalize()} changed", f"changed {text}")
            for name, text in words.items()
        ),
    ]
