-- One row per incident of the previous crawl. One whose mute has run out is like any other.
select * replace (if(mute in (select mute from mutes), mute, null) as mute) from stored_incidents
