"""A wide table of page views with skewed, high-cardinality strings, and a dashboard's queries on it."""

import argparse
from pathlib import Path

import duckdb

from bench.workload import Query, Workload, scaled_name
from tools.workspace import cached_folder

WORDS = (
    "alpine basin cabin cirque col couloir crampon crevasse drift dune fjord glacier gorge guide hut icefall "
    "jacket lake lift map meadow moraine pass peak piste powder ridge rope route saddle scree serac ski sled "
    "slope snow summit tarn tent thaw timber trail tundra valley weather winter"
)

# Every value is a function of the row's number. `skew` draws below `most`, low values far more often.
MACROS = f"""
create macro uniform(n, salt) as (hash(n, salt) >> 11) / 9007199254740992.0;
create macro pick(n, salt, most) as floor(uniform(n, salt) * most)::bigint;
create macro skew(n, salt, most) as floor(pow(most + 1, uniform(n, salt)))::bigint - 1;
create macro word(n, salt) as {WORDS.split()}[1 + pick(n, salt, {len(WORDS.split())})];
create macro phrase(n, gap) as word(n, 91) || gap || word(n, 92) || gap || word(n, 93);
create macro address(site, page) as
  if(site % 3 = 0, 'https://www.', 'http://') || word(site, 94) || site || '.example/' || phrase(page, '/')
  || '?item=' || page || if(page % 1009 = 1000, '&from=partner', '');
"""

# A visit is a few consecutive views by one user.
VIEWS = """
with views as (
  select n, n // 6 as visit, skew(visit, 1, 5000) as site, if(visit % 4 = 0, skew(visit, 2, 100000),
         pick(visit, 3, $rows // 4)) as person, site * 1000003 + skew(n, 4, $rows // 10) as page,
         timestamp '2024-07-01' + to_seconds(n * 2678400 // $rows + pick(n, 5, 600)) as moment
  from range($rows) numbers(n))
select (hash(n, 6) >> 1)::bigint as view_id, moment as viewed_at, moment::date as viewed_on,
  site::int as site_id,
  (hash(person) >> 1)::bigint as user_id, visit as visit_id, (hash(person, 7) >> 33)::int as client_ip,
  skew(person, 8, 3000)::int as region_id, address(site, page) as url, (hash(page) >> 1)::bigint as url_hash,
  phrase(page, ' ') || ' - ' || if(page % 211 = 7, 'Partner offers', 'Guides and reviews')
    || ' ' || page % 9973 as title,
  if(n % 5 = 0, '', address(skew(visit, 9, 50000), skew(n, 10, $rows // 5))) as referer,
  if(pick(visit, 11, 8) = 0, phrase(skew(visit, 12, $rows), ' ') || ' ' || skew(visit, 12, $rows) % 100, '')
    as search_phrase,
  if(pick(visit, 11, 8) = 0, 1 + skew(visit, 13, 40), 0)::smallint as search_engine,
  if(pick(n, 14, 150) = 0, 1 + skew(n, 15, 20), 0)::smallint as ad_network,
  if(person % 15 = 0, word(skew(person, 16, 150), 17) || ' ' || skew(person, 16, 150), '') as phone_model,
  'Browser/' || skew(person, 18, 120) || ' (' || word(skew(person, 19, 12), 20) || '; rendering engine)'
    as agent,
  left(word(skew(person, 21, 60), 22), 2) as language,
  (800 + 40 * skew(person, 23, 60))::smallint as screen_width,
  (600 + 20 * skew(person, 23, 60))::smallint as screen_height, (pick(n, 24, 14) = 0)::smallint as is_refresh,
  (pick(n, 25, 30) = 0)::smallint as is_link, skew(visit, 26, 9)::smallint as traffic_source,
  if(pick(n, 27, 40) = 0, 404, 200)::smallint as status, skew(n, 28, 30000)::int as load_millis,
  skew(n, 29, 5000000)::int as body_bytes,
  if(pick(n, 30, 50) = 0, skew(n, 31, 90000), null)::int as order_cents,
  if(pick(visit, 32, 20) = 0, 'campaign-' || phrase(skew(visit, 33, 900), '-'), '') as campaign
from views
"""

ONE_SITE = "site_id = 3 and viewed_on between '2024-07-08' and '2024-07-21' and is_refresh = 0"
HOST_OF_REFERER = r"regexp_replace(referer, $$^https?://(www\.)?([^/]+)/.*$$, $$\2$$)"
WIDTHS = ", ".join(f"sum(screen_width + {extra})" for extra in range(30))


def top(keys: str, measures: str = "count(*)", where: str = "true", rest: str = "limit 10") -> str:
    """The groups with the most of the first measure. Their keys break ties."""
    count = len(keys.split(";"))
    positions = ", ".join(str(at + 1) for at in range(count))
    return (
        f"select {keys.replace(';', ',')}, {measures} from views where {where} group by {positions}"
        f" order by {count + 1} desc, {positions} {rest}"
    )


QUERIES = {
    "count": "select count(*) from views",
    "ads": "select count(*) from views where ad_network <> 0",
    "totals": "select sum(ad_network), count(order_cents), avg(screen_width) from views",
    "widths": f"select {WIDTHS} from views",
    "span": "select min(viewed_on), max(viewed_on) from views",
    "users": "select count(distinct user_id) from views",
    "phrases": "select count(distinct search_phrase) from views",
    "networks": top("ad_network", where="ad_network <> 0"),
    "reach": top("region_id", "count(distinct user_id)"),
    "regions": top("region_id", "count(*), sum(ad_network), avg(screen_width), count(distinct user_id)"),
    "phones": top("phone_model", "count(distinct user_id)", "phone_model <> ''"),
    "searches": top("search_phrase", where="search_phrase <> ''"),
    "seekers": top("search_phrase", "count(distinct user_id)", "search_phrase <> ''"),
    "engines": top("search_engine; search_phrase", where="search_phrase <> ''"),
    "heavy": top("user_id"),
    "habits": top("user_id; search_phrase"),
    "minutes": top("user_id; extract(minute from viewed_at); search_phrase"),
    "lookup": "select user_id from views where view_id = 4242424242424242",
    "like": "select count(*) from views where url like '%partner%'",
    "likeby": top("search_phrase", "count(*), min(url)", "url like '%partner%' and search_phrase <> ''"),
    "titles": top(
        "search_phrase",
        "count(*), min(url), min(title), count(distinct user_id)",
        "title like '%Partner%' and url not like '%.example/ski%' and search_phrase <> ''",
    ),
    "wide": "select view_id, url, title, referer, agent, campaign, visit_id, load_millis, body_bytes"
    " from views where url like '%partner%' order by viewed_at, view_id limit 10",
    "latest": "select search_phrase from views where search_phrase <> ''"
    " order by viewed_at desc, search_phrase limit 10",
    "first": "select search_phrase from views where search_phrase <> '' order by search_phrase limit 10",
    "lengths": top("site_id", "sum(length(url)), count(*)", "url <> ''", "limit 25"),
    "hosts": top(
        HOST_OF_REFERER, "count(*), avg(length(referer)), min(referer)", "referer <> ''", "limit 25"
    ),
    "clients": top("search_engine; client_ip", "count(*), sum(is_refresh)", "search_phrase <> ''"),
    "unique": top("view_id; client_ip", "count(*), sum(is_refresh), avg(screen_width)"),
    "urls": top("url"),
    "subnets": top("client_ip; client_ip - 1; client_ip - 2"),
    "pages": top("url", where=f"{ONE_SITE} and url <> ''"),
    "paged": top("title", where=ONE_SITE, rest="limit 10 offset 1000"),
    "flows": top("traffic_source; case when search_engine = 0 then referer else '' end; url", where=ONE_SITE),
    "hourly": top("extract(day from viewed_at); extract(hour from viewed_at)", where=ONE_SITE),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--millions", type=float, default=20, help="of rows")


def prepare(options: argparse.Namespace) -> Workload:
    name = scaled_name("weblog", options.millions)

    def generate(folder: Path) -> None:
        print(f"Generating {name} in {folder}.", flush=True)
        with duckdb.connect() as database:
            database.execute(f"set enable_progress_bar = false; {MACROS}")
            views = VIEWS.replace("$rows", str(round(options.millions * 1e6)))
            database.execute(f"copy ({views}) to '{folder / 'views.parquet'}' (compression zstd)")

    folder = cached_folder(f"bench/duckdb-{duckdb.__version__}/{name}", generate)
    queries = [Query(*entry) for entry in QUERIES.items()]
    return Workload(name, folder, {"views": folder / "views.parquet"}, queries)
