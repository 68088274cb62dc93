import pytest

from crawl_pipeline.warehouse.project import Project


@pytest.mark.parametrize(
    ("typed", "site", "start"),
    [
        ("https://example.com", "example.com", "https://example.com/"),
        (" WWW.Example.com/docs/#top ", "example.com", "https://www.example.com/docs/"),
        ("http://[::1]:8080/", "1-8080", "http://[::1]:8080/"),
        (
            "https://bücher.example/a b?q=\\'{out}",
            "xn--bcher-kva.example",
            "https://xn--bcher-kva.example/a%20b?q=\\%27%7Bout}",
        ),
    ],
)
def test_an_address_as_typed_gives_valid_settings(project, typed, site, start):
    assert project.cli("init", typed).code == 0
    ((name, settings),) = Project.open(project.path).settings.sites.items()
    assert (name, settings.crawl[0], settings.crawl[-1]) == (site, "wget", start)


@pytest.mark.parametrize("typed", ["", "not a url", "ftp://example.com/", "https://", "https://me:hunter2@example.com"])
def test_a_bad_address_writes_nothing(project, typed):
    result = project.cli("init", typed)
    assert result.code == 2 and "address" in result.err and "hunter2" not in result.err
    assert not any(project.path.iterdir())


def test_settings_are_never_overwritten(project):
    project.settings("# mine")
    result = project.cli("init", "https://example.com/")
    assert result.code == 2 and "exists already" in result.err
    assert (project.path / "crawl-pipeline.toml").read_text() == "# mine"
