-- One row per stored URL that is now spelled in another way.
select * from found_respellings
