#include <utility>

#include "services/compilation.h"
#include "services/statements/handlers.h"

namespace firn {

PreparedStatement PrepareInsert(StatementContext& context, const ast::Insert& statement) {
  if (statement.overwrite) throw NotImplemented("INSERT OVERWRITE");
  BoundInsert bound = BindInsert(statement, context.bind_inputs());
  auto plan = Compile(context, std::move(bound.write));
  const ResultColumn count{.name = "number of rows inserted", .type = Type::Number(19), .nullable = false};

  const auto run = [&context, plan, count, table = bound.table->id](StatementResult& result) {
    const uint64_t rows = AddWrittenFiles(context, table, context.Run(*plan).outcome.written);
    ResultBuilder builder({count});
    builder.AddRow({Value::Integer(rows)});
    result.rows = std::move(builder).Finish();
    result.counts = {.inserted = rows};
  };
  return {.type = StatementType::kInsert,
          .columns = {count},
          .run = run,
          .plan = std::move(plan),
          .takes_array_binds = statement.source->body->Is<ast::Values>()};
}

}  // namespace firn
