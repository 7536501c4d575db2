#include "sql/parser.h"

#include <gtest/gtest.h>

#include <string>

#include "base/error_codes.h"
#include "base/thread.h"
#include "sql/ddl.h"
#include "sql/limits.h"
#include "sql/splitter.h"
#include "sql/stages.h"

namespace firn {
namespace {

/// The error of parsing `sql` on a statement's stack; empty if there is none.
std::string ErrorOf(const std::string& sql) {
  std::string message;
  Thread([&] {
    try {
      ParseStatement(sql);
    } catch (const Error& error) {
      message = error.what();
    }
  }).Join();
  return message;
}

std::string Repeat(std::string_view text, size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

TEST(Parser, AcceptsTheGrammar) {
  for (const char* sql : {
           "select sum(a) over (partition by b order by c rows between 1 preceding and current row) from t",
           "select nth_value(a, 2) from last ignore nulls over w from t window w as (order by a) qualify b",
           "select listagg(distinct a, ',') within group (order by a desc nulls last) from t",
           "select v:a.b[0].\"C d\"::int, $1:x, {'a': [1, 2], 'b': {}}, {t.* exclude a} from t",
           "select filter(a, x int -> x > 1), reduce(a, 0, (s, x) -> s + x), a collate 'en-ci' from t",
           "select * from t, lateral flatten(input => t.v, outer => true) f, table(g(1)) h",
           "select * from t pivot (sum(a) for b in (any order by b) default on null (0)) p (x, y)",
           "select * from t unpivot include nulls (a for b in (c, d)) sample bernoulli (10) seed (1)",
           "select * from a asof join b match_condition (a.t >= b.t) using (k)",
           "select prior, connect_by_root a from t start with a = 1 connect by b = prior a",
           "with recursive r (n) as (select 1 union all select n + 1 from r) select * from r",
           "select * from t at(offset => -1) a, u changes(information => default) at(stream => 's')",
           "select ((select 1) + 2), ((select 1) union (select 2)) from ((select 1) a join (b) on true)",
           "select limit, offset, top, date from t limit 1 offset 2",
           "select /* a */ 1 -- b\n // c\n , ?, :2, :name, $v;",
           "insert first when a > 1 then into t (a) values (default) else into u select 1 as a",
           "insert overwrite into t (select 1)",
           "update t x set x.a = default, b = 2 from u where x.k = u.k",
           "merge into t using (select 1 k) s on t.k = s.k when matched and a then delete",
           "merge into t using s on a when not matched then insert (k) values (s.k)",
           ("create transient table t (a int default 1 not null primary key, b double precision) comment = "
            "'c'"),
           "create table t (a int, constraint f foreign key (a) references u not enforced) cluster by (a)",
           "create schema s clone d.s before(statement => 'x')",
           "create sequence s start with 1 increment by 2 order comment = 'c'",
           "alter table if exists t alter (column a set data type number(9,1), b drop not null)",
           "comment on column s.t.a is 'c'",
           "show terse file formats like 'a%' in schema d.s limit 3",
           "set (a, b) = (select 1, 2)",
           "copy into @s/out from (select 1) partition by a header file_format = (type = csv, null_if = ())",
           "explain using text delete from t using u where t.a = u.a",
       }) {
    EXPECT_EQ(ErrorOf(sql), "") << sql;
  }
}

TEST(Parser, PlacesSyntaxErrors) {
  EXPECT_EQ(ErrorOf("select 'é',\n  (1 + 'é' from t"),
            "SQL compilation error:\nsyntax error line 2 at position 11 unexpected 'from'.");
  EXPECT_TRUE(ErrorOf("select 1 +").ends_with("position 10 unexpected '<EOF>'."));
  EXPECT_TRUE(ErrorOf("select * from t a b").ends_with("position 18 unexpected 'b'."));
  for (const char* sql : {"select 'a\\", "select \"a", "select 1 /* a", "select $$a"}) {
    EXPECT_TRUE(ErrorOf(sql).ends_with("is not closed.")) << sql;
  }
}

TEST(Parser, NamesWhatItLacks) {
  EXPECT_EQ(ErrorOf("create or replace masking policy p as (a int)"),
            "not implemented: CREATE MASKING POLICY");
  EXPECT_EQ(ErrorOf("select * from t resample (x)"), "not implemented: RESAMPLE");
}

TEST(Parser, BoundsEveryKindOfDepth) {
  const size_t deep = kMaxNesting + 1;
  for (const std::string& sql : {
           "select " + Repeat("(", 100'000),
           "select " + Repeat("not ", deep) + "a",
           "select 1" + Repeat(" + 1", deep),
           "select v:a" + Repeat(".a", deep),
           "select " + Repeat("(", 60) + "1" + Repeat(Repeat(" + 1", 60) + ")", 60),
           "select 1 from t" + Repeat(" join t", deep),
           "select 1 from " + Repeat("(select 1 from ", deep),
           "copy into t a = " + Repeat("(", deep),
       }) {
    EXPECT_TRUE(ErrorOf(sql).contains("nested too deeply")) << sql.substr(0, 40);
  }
  EXPECT_EQ(ErrorOf("select 1 in (0" + Repeat(", -1", 100'000) + ")" + Repeat(" or a + 1 = 2", 10'000)), "");
  EXPECT_EQ(ErrorOf("select 1" + Repeat(" union all select a + 1 from t, u", 10'000)), "");
}

TEST(Parser, KeepsTextAndExpandsNames) {
  const ParseOptions options{.variable = [](std::string_view) { return "d..\"v\""; }};
  const auto statement = ParseStatement("create view identifier($x) as select ?, :a, ? /* c */;", options);
  const auto& view = statement->As<ast::CreateView>();
  EXPECT_EQ(view.name.ToString(), "D.PUBLIC.\"v\"");
  EXPECT_EQ(view.query->text, "select ?, :a, ?");
  EXPECT_EQ(view.bind_keys, (std::vector<std::string>{"1", "a", "2"}));
}

TEST(Parser, ReadsPathsWithoutQuotes) {
  const auto statement = ParseStatement("put file:///data/*.csv @d.s.%\"t/1\"/in--out/ overwrite=true;");
  const auto& put = statement->As<ast::Put>();
  EXPECT_EQ(put.local_path, "/data/*.csv");
  EXPECT_EQ(put.location.kind, ast::StageLocation::Kind::kTable);
  EXPECT_EQ(put.location.name.last(), "t/1");
  EXPECT_EQ(put.location.path, "in--out/");
  EXPECT_EQ(ast::FindOption(put.options, "OVERWRITE")->text, "TRUE");
}

TEST(Splitter, PartsAtSemicolonsOutsideQuotesAndComments) {
  EXPECT_EQ(SplitStatements("select ';\\';' ; ; -- a;\n select $$;$$, \";\" /* ; */;ls @s;"),
            (std::vector<std::string_view>{"select ';\\';'", "select $$;$$, \";\"", "ls @s"}));
  EXPECT_TRUE(EndsStatement("select 1; -- done"));
  EXPECT_FALSE(EndsStatement("select ';"));
  EXPECT_FALSE(EndsStatement("select 1; /* ;"));
}

}  // namespace
}  // namespace firn
