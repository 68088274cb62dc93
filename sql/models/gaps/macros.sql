-- A format that cannot tell whether a page is indexable may still see its noindex.
create macro tells_indexable(indexable_known, meta_noindex) as indexable_known or meta_noindex is not null;
