import re
import tomllib

import pytest

from crawl_pipeline.model import settings
from tests import reference

ROOT = reference.DOCS.parent
PAGES = [ROOT / "README.md", *sorted(reference.DOCS.glob("*.md"))]


@pytest.mark.parametrize("name", reference.PAGES)
def test_the_reference_is_up_to_date(name):
    assert (reference.DOCS / name).read_text() == reference.page(name), "run `python -m tests.reference`"


def test_every_setting_is_documented():
    text = (reference.DOCS / "settings.md").read_text()
    sections = (settings.Settings, settings.SiteSettings, settings.ScheduleSettings, settings.AlertSettings)
    keys = {field.alias or name for section in sections for name, field in section.model_fields.items()}
    assert {key for key in keys if f"| `{key}` |" not in text} == {"sites", "schedule", "alerts"}


def test_the_settings_in_the_docs_are_valid():
    blocks = [block for page in PAGES for block in re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)]
    assert blocks
    for block in blocks:
        settings.validate(settings.Settings, tomllib.loads(block), block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert page.name in (ROOT / "README.md").read_text() or page.name == "README.md"
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
