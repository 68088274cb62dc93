-- One row per distinct text of robots rules.
select meta_robots as rules from raw_fetches where meta_robots is not null
union
select header_robots as rules from raw_fetches where header_robots is not null
