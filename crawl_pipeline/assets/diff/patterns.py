"""Finds the one change that lies behind many rows of a diff: an edit to a text, or a parameter in the URLs."""

from collections import Counter

from crawl_pipeline.model.wording import counted, split_at_edit
from crawl_pipeline.warehouse.database import Database

_EDITS_SAMPLED = 100
_PARAMETERS_TRIED = 3
_LONGEST_EDIT = 200


def shared_edit(db: Database) -> str | None:
    """Describes the edit that most of one field's changes have in common, if there is one."""
    samples = db.rows("models/diff/edit_samples", most=_EDITS_SAMPLED)
    texts = ((sample["value_before"], sample["value_now"]) for sample in samples)
    edits = Counter((split_at_edit(before, now)[1], split_at_edit(now, before)[1]) for before, now in texts)
    for (old, new), times in edits.most_common(1):
        if times > 1 and times * 2 >= len(samples):
            field = samples[0]["field"]
            (count,) = db.rows("models/diff/edit_count", field=field, old=old, new=new)
            was, now = (f'"{text[:_LONGEST_EDIT]}"' for text in (old, new))
            edit = f"{was} became {now}" if old and new else f"{now} was added" if new else f"{was} was removed"
            return f"In the {field} of {counted(count['pages'], 'page')}, {edit}." if count["pages"] > 1 else None
    return None


def session_rule(db: Database, at_least: float) -> str | None:
    """Suggests a `rewrite` rule, if that many pages came back under URLs that differ only in one parameter."""
    for parameter in db.rows("models/diff/busiest_parameters", most=_PARAMETERS_TRIED):
        name = parameter["name"].replace(".", r"\.")
        # The first pattern takes the parameter out from before another one, and the second from the end.
        if parameter["lead"] == ";":
            inner, last = f"(;){name}=[^;?/]*;", f";{name}=[^;?/]*"
        else:
            inner, last = f"([?&]){name}=[^&]*&", f"[?&]{name}=[^&]*"
        (count,) = db.rows("models/diff/rewritten_pairs", inner_pattern=inner, last_pattern=last)
        if count["pairs"] > at_least:
            rules = f"[['{inner}', '\\1'], ['{last}', '']]"
            return (
                f"Session ids: {counted(count['pairs'], 'page')} came back under URLs that differ only in "
                f"`{parameter['name']}`. This setting makes each one page: rewrite = {rules}"
            )
    return None
