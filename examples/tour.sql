-- A tour of Firn, on made-up weather readings. From the repository's root:
--
--     ./dev run sql -f examples/tour.sql

create or replace database tour;

create table snowfall (
    day         date not null,
    station     varchar not null,
    elevation_m integer,
    snow_cm     number(5, 1),
    low_c       number(4, 1)
);

-- A file goes into a stage, and from there into a table.
create stage inbox file_format = (type = csv skip_header = 1 field_optionally_enclosed_by = '"');
put file://examples/snowfall.csv @inbox;
copy into snowfall from @inbox;

-- One reading is missing, and aggregates leave it out.
select station, count(snow_cm) as readings, sum(snow_cm) as total_cm, min(low_c) as coldest_c
from snowfall
group by station
order by total_cm desc;

create view monthly as
select date_trunc('month', day) as month, station, sum(snow_cm) as snow_cm
from snowfall
group by month, station;

-- The months in which each station had more snow than its own average.
select m.station, m.month, m.snow_cm
from monthly m
where m.snow_cm > (select avg(snow_cm) from monthly where station = m.station)
order by m.station, m.month;

-- A pipeline. A stream holds what has changed in a table since it was last consumed.
create stream new_readings on table snowfall show_initial_rows = true;
create table deepest (station varchar, snow_cm number(5, 1));

merge into deepest d
using (select station, max(snow_cm) as snow_cm from new_readings group by station) n on d.station = n.station
when matched and n.snow_cm > d.snow_cm then update set snow_cm = n.snow_cm
when not matched then insert values (n.station, n.snow_cm);

-- A dynamic table keeps up with its query by itself, at a cost that follows the change.
create dynamic table season target_lag = '1 minute' warehouse = compute_wh as
select station, count(snow_cm) as readings, sum(snow_cm) as total_cm from snowfall group by station;

update snowfall set snow_cm = 0 where snow_cm is null;
select day, station, snow_cm, metadata$action, metadata$isupdate from new_readings order by metadata$action;

alter dynamic table season refresh;
select * from season order by station;

-- How Firn runs a query.
explain select station, max(snow_cm) from snowfall where day >= '2025-02-01' group by station;
