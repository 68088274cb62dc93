-- What a group of files is gathered in, beside raw_fetches, whose columns schema.py declares.

create type base_part as enum('nothing', 'root', 'folder', 'page');

-- One row per row of new_links.
create table raw_links (
    chunk integer,
    position bigint,
    src varchar,
    href varchar,
    fragment varchar,
    needs base_part,
    text varchar,
    nofollow boolean
);

-- One row per row of wanted_urls, filled by urls.py.
create table urls (
    base varchar,
    href varchar,
    resolved varchar,
    can_rank boolean,
    origin varchar,
    canonical varchar,
    normalized varchar,
    normid uuid,
    key bigint
);

-- One row per row of robots_texts, filled by robots.py.
create table robots_rules (rules varchar, noindex boolean, nofollow boolean);

create macro is_absolute(href) as starts_with(href, 'https://') or starts_with(href, 'http://');

create macro base_for(href, base) as if(is_absolute(href), '', base);

create macro link_base(needs, url, base, folder, root) as case needs
    when 'nothing' then ''
    when 'root' then coalesce(root, base, url)
    when 'folder' then coalesce(folder, base, url)
    else coalesce(base, url)
end;

create macro may_hold_password(href) as contains(href, '@') and contains(href, '//');

-- Only a WARC record can have revisits.
create macro lendable(href, resolved, record_id) as if(
    record_id is null, null, if(may_hold_password(href), resolved, href)
);

-- A URL keeps the spelling that it was found in, unless that may hold a password or be past the length limit.
create macro as_found(url, resolved) as if(may_hold_password(url) or strlen(url) > 2048, resolved, url);

-- Text as a browser shows it: white space collapsed and trimmed. The test spares most rows the replacing.
create macro tidy(raw) as if(
    regexp_matches(raw, '[\t\n\f\r\x{a0}]|  |^ | $'),
    trim(regexp_replace(raw, '[\t\n\f\r\x{a0} ]+', ' ', 'g'), ' '),
    raw
);
