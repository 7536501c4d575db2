// Cuts text into statements, and parses each.

#include "sql/parser.h"

#include "fuzz/queries.h"
#include "fuzz/target.h"
#include "sql/flow.h"
#include "sql/splitter.h"

namespace firn::fuzz {

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = SampleQueries();
  seeds.insert(
      seeds.end(),
      {("create or replace table identifier($a) (n number(9, 2) not null default 1 primary key) cluster by "
        "(n)"),
       ("create view v (a comment 'x') as select ?, :1, $$a$$, x'0F', '\\u00e9' /* c */ from \"T\" at "
        "(offset "
        "=> -1)"),
       ("alter table d..t add column c int; alter session set timezone = 'UTC'; drop schema if exists s "
        "cascade"),
       "copy into t from (select $1 from @s/p) file_format = (type = csv null_if = ('')) on_error = continue",
       "put file:///a.csv @~/b auto_compress = false; list @%t pattern = '.*'",
       "grant select, insert on all tables in schema s to role r with grant option",
       "show tables like 'a%' in database d ->> select \"name\" from $1",
       "set (a, b) = (1, 2); begin; explain using text select $a; commit; create table c clone t"});
  return seeds;
}

void Run(std::string_view input) {
  const auto name = [](std::string_view key) { return std::optional<std::string>(key); };
  EndsStatement(input);
  for (const std::string_view statement : SplitStatements(input)) {
    for (const std::string_view link : SplitFlow(statement))
      ParseStatement(link, {.variable = name, .bind = name, .flow = {"earlier"}});
  }
}

}  // namespace firn::fuzz
