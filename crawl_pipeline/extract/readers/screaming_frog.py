"""Screaming Frog's page and link exports, in English (new and old), French, Spanish, German and Italian."""

from crawl_pipeline.extract.readers.headers import Format, Found, Headers
from crawl_pipeline.model.fields import PAGE_FIELDS, compared_fields

# Headers match without their punctuation, so `Status Code` is also the German `Status-Code`.
_PAGE_SPELLINGS = {
    "url": ("Address", "Adresse", "Dirección", "Indirizzo"),
    # No header means this by default, but the `columns` setting may map the address to `final_url`.
    "final_url": (),
    "content_type": (
        "Content Type",
        "Content",
        "Type de contenu",
        "Tipo de contenido",
        "Inhaltstyp",
        "Tipo di contenuto",
    ),
    "status_text": ("Status", "Statut", "Respuesta", "Estado", "Stato"),
    "not_indexable_reason": (
        "Indexability Status",
        "Statut d'indexabilité",
        "Estado de indexabilidad",
        "Indexierbarkeitsstatus",
        "Stato di indicizzabilità",
    ),
    "meta_robots": ("Meta Robots 1",),
    "meta_robots_2": ("Meta Robots 2",),
    "meta_robots_3": ("Meta Robots 3",),
    "header_robots": ("X-Robots-Tag 1", "Balise X-Robots 1"),
    "header_robots_2": ("X-Robots-Tag 2", "Balise X-Robots 2"),
    "header_canonical": ("HTTP Canonical",),
    "meta_refresh": ("Meta Refresh 1",),
    "redirect_url": (
        "Redirect URL",
        "Redirect URI",
        "URL de redirection",
        "URL de redirección",
        "Umleitungs-URL",
        "Weiterleitungs-URL",
        "URL di reindirizzamento",
    ),
    "redirect_type": (
        "Redirect Type",
        "Type de redirection",
        "Tipo de redirección",
        "Umleitungs-Typ",
        "Tipo di reindirizzamento",
    ),
    "crawl_time": ("Crawl Timestamp", "Horodatage du crawl", "Marca temporal del rastreo", "Crawlzeitstempel"),
}
_OWN_HEADERS = (
    "Meta Robots 1",
    "Indexability",
    *(header for field in PAGE_FIELDS for header in field.headers.get("screaming_frog", ())[:1]),
)
_COMPARED = {"meta_robots", *(field.column for field in compared_fields(()))}


def is_tree_view(headers: Headers) -> bool:
    """In a tree view, a column named `URL` counts the URLs in a folder."""
    return headers.has("Path 1", "Chemin 1", "Ruta 1", "Pfad 1", "Percorso 1") and headers.has(*_PAGE_SPELLINGS["url"])


def _is_page_export(found: Found, headers: Headers) -> bool:
    # The `columns` setting can map the address of any table, so then another header must point to Screaming Frog.
    is_frog = (
        not headers.is_mapped("url", "final_url")
        or headers.has(*_OWN_HEADERS)
        or headers.is_mapped("content_type", "status_text", "meta_robots", "header_robots", "redirect_url")
    )
    return is_frog and not found.keys().isdisjoint({"url", "final_url"}) and not found.keys().isdisjoint(_COMPARED)


SCREAMING_FROG_PAGES = Format(
    datasource="screaming_frog_pages",
    spellings=_PAGE_SPELLINGS,
    fits=_is_page_export,
    export="screaming_frog",
    fetches_sql="screaming_frog_pages",
)

SCREAMING_FROG_LINKS = Format(
    datasource="screaming_frog_links",
    spellings={
        "link_type": ("Type", "Tipo", "Typ"),
        "src": ("Source", "From", "Fuente", "Origen", "Desde", "Quelle", "Von", "Fonte", "Sorgente", "Origine"),
        "dst": ("Destination", "To", "Destino", "Hasta", "Ziel", "Nach", "Destinazione"),
        "text": (
            *("Anchor", "Anchor Text", "Ancrage", "Ancre", "Ancla", "Texto ancla"),
            *("Anker", "Ankertext", "Ancora", "Ancoraggio", "Testo di ancoraggio"),
        ),
        "follow": ("Follow", "Suivre", "Seguir", "Folgen", "Segui"),
        # Screaming Frog has no such column, but the other formats that share its SQL do.
        "nofollow": (),
        "rel": ("Rel",),
    },
    fits=lambda found, _: {"src", "dst"} < found.keys(),
    links_sql="screaming_frog_links",
    no_rows="none of its rows is a hyperlink. Export Bulk Export > Links > All Inlinks instead.",
)
