from crawl_pipeline.cli.options import ProjectOption, SiteOption
from crawl_pipeline.cli.terminal import say


def command(site: SiteOption = None, project: ProjectOption = None) -> None:
    """Show which days are done, stale or failed."""
    from crawl_pipeline.plan import Plan
    from crawl_pipeline.project import Project
    from crawl_pipeline.site import Site

    opened = Project.open(project)
    for name in [opened.choose_site(site)] if site else opened.sites():
        plan = Plan(Site(opened, name).list_all())
        for day in plan.site.days():
            say(f"{name}  {day}  {plan.day_state(day)}")
