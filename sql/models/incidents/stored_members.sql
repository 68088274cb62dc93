-- One row per incident and finding to hand on. A page that is well is kept for as long as it could make one flap.
select * from members where not is_due(healed, $close_through) and id in (select id from incident_rows)
