#pragma once

#include <string>
#include <vector>

namespace firn::fuzz {

/// Queries and DML over two tables T and U, each of (n NUMBER, f FLOAT, s TEXT, d DATE, z TIMESTAMP_TZ, v
/// VARIANT).
inline std::vector<std::string> SampleQueries() {
  return {
      ("select distinct top 3 n + 1.5 as a, -a / f, s || 'x' collate 'en-ci' from t where a between 1 and 2 "
       "order by 1"),
      "select * exclude (v) replace (n::text as n) rename s as q, $1, t.$2 from t limit 1 offset 2",
      "select case n when 1 then s else d end, iff(f > 0, (select 1 / t.n from u), null) from t",
      "select try_cast(s as date) + interval '1 day', date_part(year, z), s like any ('a%', 'b') from t",
      "select v:a.b[0]::int, [1, n], {'k': s}, filter(v, x -> x > n), e.value from t, lateral flatten(v) e",
      ("select s, grouping(d), sum(distinct n), avg(f) from t group by rollup (s), cube (d, z) having "
       "count(*) > 1"),
      ("select listagg(s, ',') within group (order by z desc), median(n), hll(v), min_by(s, d, 2) from t "
       "group by all"),
      ("select lag(n, 1, 0) ignore nulls over w, ntile(2) over w from t window w as (partition by s order by "
       "d)"),
      ("select sum(n) over (order by d range between interval '1 day' preceding and current row) r from t "
       "qualify r > 1"),
      "select y.n from t left join u using (n) full join t y on y.f is not null, t a natural join u b",
      "select t.n from t, u where t.n = u.n(+) and (t.n, t.s) in ((1, 'a'), (2, 'b'))",
      "select u.f from t asof join u match_condition (t.z >= u.z) on t.s = u.s",
      ("select n from t where exists (select 1 from u where u.n < t.n limit 1) or f > all (select max(f) "
       "from "
       "u)"),
      ("select l.c from t, lateral (select count(*) c from u where u.d = t.d group by grouping sets ((), "
       "(s))) l"),
      ("with c as (select n, sum(f) g from t group by 1) select * from c a, c b where a.n = 1 and b.n in (2, "
       "3)"),
      "with recursive r (i) as (select 1 union all select i + 1 from r join t on n = i) select * from r",
      ("select level, sys_connect_by_path(s, '/'), connect_by_root n from t start with n = 1 connect by "
       "prior "
       "n = f"),
      "select n from t union all by name select s from u except (select 1, 'a' intersect values (2, 'b'))",
      ("select * from t pivot (sum(n) for s in ('a' as a, 'b') default on null (0)) unpivot (x for k in (f, "
       "a))"),
      "select seq4(), uniform(1, 9, random()) from t sample (10) seed (1), table(generator(rowcount => 2))",
      ("select * from t match_recognize (partition by s order by d measures final count(a.*) c, last(n) l "
       "all rows per match after match skip to b pattern (^ a+? {- b | a -} permute(a, b){1,2}) define a as "
       "n "
       "> lag(n))"),
      "insert into t (n, s) values (1, default), ((select max(n) from u), 'a')",
      "insert first when n > 1 then into t else into u (n) values (f) select * from t",
      "update t set n = u.n + 1 from u where t.s = u.s",
      "delete from t using u where t.n not in (select n from u)",
      ("merge into t using u on t.n = u.n when matched and u.f > 1 then delete when matched then update set "
       "s "
       "= u.s "
       "when not matched then insert (n) values (u.n)"),
  };
}

}  // namespace firn::fuzz
