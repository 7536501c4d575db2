#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "compiler/explain.h"
#include "data/vector_builder.h"
#include "services/compilation.h"
#include "services/statements/handlers.h"

namespace firn {
namespace {

/// Copies a short result into memory of its own. It is kept for a long time, and its few rows could
/// otherwise hold on to whole cached columns.
void Detach(ResultSet& result) {
  const size_t rows = result.rows();
  if (rows > kBatchRows) return;
  Batch copy{.rows = rows};
  for (size_t column = 0; column < result.columns.size(); ++column) {
    VectorBuilder builder(result.columns[column].type, rows + 1);
    for (const Batch& batch : result.batches) {
      for (size_t row = 0; row < batch.rows; ++row) builder.Append(batch.columns[column], row);
    }
    copy.columns.push_back(builder.Finish());
  }
  result.batches = {std::move(copy)};
}

std::vector<ResultColumn> ExplainColumns(ast::Explain::Format format) {
  if (format == ast::Explain::Format::kText) return {{"content"}};
  constexpr Type kNumber = Type::Number();
  return {{"step", kNumber},
          {"id", kNumber},
          {"parentOperators"},
          {"operation"},
          {"objects"},
          {"alias"},
          {"expressions"},
          {"partitionsTotal", kNumber},
          {"partitionsAssigned", kNumber},
          {"bytesAssigned", kNumber}};
}

ResultSet Explain(const PhysicalPlan& plan, const Outcome* outcome, ast::Explain::Format format) {
  ResultBuilder result(ExplainColumns(format));
  if (format == ast::Explain::Format::kText) {
    result.AddRow({Value::String(ExplainText(plan, outcome))});
    return std::move(result).Finish();
  }
  const auto number = [](std::optional<uint64_t> value) { return value ? Value::Integer(*value) : Value(); };
  const auto text = [](const std::string& value) { return value.empty() ? Value() : Value::String(value); };
  for (const ExplainRow& row : ExplainTabular(plan, outcome)) {
    const std::string parents =
        row.parent_operators.empty() ? "" : fmt::format("[{}]", fmt::join(row.parent_operators, ", "));
    result.AddRow({number(row.step), number(row.id), text(parents), text(row.operation), text(row.objects),
                   text(row.alias), text(row.expressions), number(row.partitions_total),
                   number(row.partitions_assigned), number(row.bytes_assigned)});
  }
  return std::move(result).Finish();
}

}  // namespace

PreparedStatement PrepareQuery(StatementContext& context, const ast::Query& query) {
  BoundQuery bound = BindQuery(query, context.bind_inputs());
  std::vector<ResultColumn> columns;
  columns.reserve(bound.columns.size());
  for (const BoundColumn& column : bound.columns) {
    const ColumnSource& source = column.source;
    columns.push_back(
        {column.name, column.type, column.nullable, source.database, source.schema, source.table});
  }
  auto plan = Compile(context, std::move(bound));

  const auto run = [&context, plan, columns](StatementResult& result) {
    ResultSet& rows = result.rows;
    rows = {columns, context.Run(*plan).batches};
    const auto limit = static_cast<size_t>(context.state().parameters.GetNumber("ROWS_PER_RESULTSET"));
    if (limit != 0 && rows.rows() > limit) rows.batches = rows.Slice(0, limit);
    Detach(rows);
  };
  return {.type = StatementType::kSelect, .columns = std::move(columns), .run = run, .plan = std::move(plan)};
}

PreparedStatement PrepareExplain(StatementContext& context, const ast::Explain& statement) {
  if (statement.format == ast::Explain::Format::kJson) throw NotImplemented("EXPLAIN USING JSON");
  const PreparedStatement explained = Prepare(context, *statement.statement);
  if (explained.plan == nullptr) throw NotImplemented("EXPLAIN of a statement without a query plan");
  if (statement.analyze && explained.type != StatementType::kSelect) {
    throw NotImplemented("EXPLAIN ANALYZE of a statement that writes");
  }

  const auto run = [&context, &statement, plan = explained.plan](StatementResult& result) {
    const Outcome outcome = statement.analyze ? context.Run(*plan).outcome : Outcome();
    result.rows = Explain(*plan, statement.analyze ? &outcome : nullptr, statement.format);
  };
  return {.type = StatementType::kExplain, .columns = ExplainColumns(statement.format), .run = run};
}

}  // namespace firn
