-- One row per link that counts for the day: those of each page's chosen source.
select * from chunk_links anti join superseded_links using (chunk_version, position)
