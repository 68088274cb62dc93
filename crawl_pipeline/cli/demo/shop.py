"""The sample site on its first day: an outdoor shop with a blog."""

import random
import re
from dataclasses import dataclass, replace

SITE = "shop.example"
ORIGIN = f"https://{SITE}"
ROBOTS_TXT = "User-agent: *\nDisallow: /cart\nDisallow: /account/\n"

Link = tuple[str, str]  # The href and the anchor text.


@dataclass(frozen=True)
class Page:
    heading: str = ""
    title: str | None = None  # By default, the heading and the shop's name.
    description: str = ""
    listed_on: tuple[str, ...] = ()  # The pages that link here for as long as this one exists.
    links: tuple[Link, ...] = ()
    status: int = 200
    location: str | None = None
    noindex: bool = False
    canonical: str | None = None  # By default, the page itself.
    lcp_ms: int | None = None  # Set on the pages that Lighthouse measures.


Site = dict[str, Page]

_RANGES = ("Alder", "Basalt", "Cairn", "Drift", "Ember", "Fjord")
_CATEGORIES = {
    "Tents": ("solo tent", "two-person tent", "family tent", "tarp"),
    "Backpacks": ("daypack", "trekking pack", "running vest", "duffel"),
    "Sleeping bags": ("down bag", "synthetic bag", "quilt", "sleeping mat"),
    "Boots": ("hiking boot", "trail shoe", "winter boot", "sandal"),
    "Jackets": ("rain shell", "down jacket", "fleece", "windbreaker"),
    "Stoves": ("gas stove", "spirit burner", "cook set", "kettle"),
}
_TOPICS = {"Buying guides": "How to choose {}", "Care": "Cleaning and storing {}", "Winter": "Testing {} in the snow"}
_TRIPS = ("Lofoten", "the Dolomites", "the Cairngorms", "Sarek", "the Pyrenees", "the Julian Alps")
_HELP = ("Delivery", "Returns", "Repairs", "Warranty", "Contact")


def slug(name: str) -> str:
    return re.sub(r"\W+", "-", name.lower())


NAVIGATION: tuple[Link, ...] = (
    ("/", "Home"),
    *((f"/category/{slug(name)}/", name) for name in _CATEGORIES),
    ("/blog/", "Blog"),
    ("/cart", "Cart"),
    ("/account/login", "Sign in"),
)
FOOTER: tuple[Link, ...] = (
    ("/help/", "Help"),
    ("/about/", "About us"),
    ("https://social.example/@fernhill", "Follow us"),
    ("mailto:hello@shop.example", "Write to us"),
)
NOT_FOUND = Page("Page not found", status=404)


def redirect(location: str, status: int = 301) -> Page:
    return Page(status=status, location=location)


def product(name: str, category: str, *links: Link) -> Page:
    description = f"The {name}: tested on the hill, and repaired for life."
    return Page(name, description=description, listed_on=(f"/category/{slug(category)}/",), links=links)


def post(heading: str, tag: str, *links: Link) -> Page:
    tag_page = f"/blog/tag/{slug(tag)}/"
    description = f"{heading}: notes from our testers."
    return Page(heading, description=description, listed_on=("/blog/", tag_page), links=(*links, (tag_page, tag)))


def first_day() -> Site:
    rng = random.Random(0)
    catalogue = _catalogue(rng)
    site = {**_fixed_pages(), **catalogue, **_blog(rng, catalogue)}
    for path, lcp_ms in {
        "/": 1400,
        "/category/backpacks/": 1900,
        "/category/boots/": 3100,
        "/product/alder-solo-tent/": 1700,
        "/blog/": 1200,
    }.items():
        site[path] = replace(site[path], lcp_ms=lcp_ms)
    return site


def _fixed_pages() -> Site:
    featured = (
        ("/product/alder-solo-tent/", "Our lightest tent"),
        ("/product/cairn-hiking-boot/", "Our best-selling boot"),
        ("/blog/how-to-choose-tents/", "Which tent is for you?"),
        ("/sale", "Sale"),
    )
    return {
        "/": Page("Outdoor gear that lasts", description="Tents, packs and boots, repaired for life.", links=featured),
        "/about/": Page("About us", links=(("/jobs/", "Jobs"), ("https://trails.example/", "The trails we fund"))),
        "/offers/": Page("Offers", description="Last season's colours, for less."),
        "/newsletter/": Page("Newsletter", noindex=True, listed_on=("/blog/",)),
        "/lookbook/": Page("Lookbook", description="Only the sitemap leads here."),
        "/help/": Page("Help", links=(("/shipping", "Shipping costs"), ("/faq", "Common questions"))),
        **{f"/help/{slug(name)}/": Page(name, listed_on=("/help/",)) for name in _HELP},
        "/help/sizes/": Page("Size guide", listed_on=("/help/",)),
        "/sale": redirect("/offers/", 302),
        "/shipping": redirect("/help/delivery/"),
        "/faq": redirect("/help/"),
        "/size-guide/": NOT_FOUND,
        "/jobs/": NOT_FOUND,
    }


def _catalogue(rng: random.Random) -> Site:
    site: Site = {}
    for category, kinds in _CATEGORIES.items():
        path = f"/category/{slug(category)}/"
        site[path] = Page(category, description=f"{category} for every season, with free delivery and returns.")
        site[f"{path}?sort=price"] = Page(f"{category} by price", listed_on=(path,), canonical=path)
        names = [f"{range_} {kind}" for kind in kinds for range_ in _RANGES]
        for name in names:
            # The first few are the best sellers, which are recommended most.
            related = dict.fromkeys(rng.choices(names, [1 / place for place in range(1, len(names) + 1)], k=3))
            links = [(f"/product/{slug(other)}/", other) for other in related if other != name]
            if category in ("Boots", "Jackets"):
                links.append(("/size-guide/", "Size guide"))
            if category == "Stoves":
                links.append((f"/manuals/{slug(name.partition(' ')[2])}.pdf", "Manual"))
            site[f"/product/{slug(name)}/"] = product(name, category, *links, ("/help/returns/", "Free returns"))
    return site


def _blog(rng: random.Random, catalogue: Site) -> Site:
    products = [(path, page) for path, page in catalogue.items() if path.startswith("/product/")]
    posts = []
    for category in _CATEGORIES:
        shelf = [(path, page.heading) for path, page in products if f"/category/{slug(category)}/" in page.listed_on]
        posts += [
            post(heading.format(category.lower()), tag, *rng.sample(shelf, 3)) for tag, heading in _TOPICS.items()
        ]
    for place in _TRIPS:
        packed = [(f"{path}?utm_source=blog", page.heading) for path, page in rng.sample(products, 3)]
        route = (f"https://trails.example/routes/{slug(place)}", "The route")
        posts.append(post(f"A week in {place}", "Trips", *packed, route, ("https://weather.example/", "Forecast")))
    return {
        "/blog/": Page("Blog", description="Guides, gear care and trip reports."),
        **{f"/blog/{slug(page.heading)}/": page for page in posts},
        **{f"/blog/tag/{slug(tag)}/": Page(f"Posts about {tag.lower()}") for tag in (*_TOPICS, "Trips")},
    }
