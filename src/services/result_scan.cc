#include "services/result_scan.h"

#include <fmt/format.h>

#include <set>

#include "base/error_codes.h"
#include "plan/sources.h"

namespace firn {
namespace {

constexpr size_t kMaxValues = 250'000;
constexpr ErrorKind kNoResult{710, "02000"};

}  // namespace

ExternalTable ScanResult(const QueryRegistry& queries, std::string_view user, std::string_view query_id,
                         LogicalPlan& plan) {
  const std::optional<Uuid> id = Uuid::Parse(query_id);
  const std::shared_ptr<Query> query = id ? queries.Find(user, *id) : nullptr;
  if (query == nullptr)
    throw Error(errors::kUnknownStatement, fmt::format("Statement {} not found", query_id));
  if (query->state() != QueryState::kSucceeded) {
    throw Error(kNoResult,
                fmt::format("Query {} has no result because it {}", query_id,
                            query->state() == QueryState::kFailed ? "failed" : "is still running"));
  }
  const ResultSet& result = query->result().rows;
  if (result.rows() * result.columns.size() > kMaxValues) {
    throw NotImplemented(fmt::format("RESULT_SCAN of more than {} values", kMaxValues));
  }

  ExternalTable table;
  auto values = MakePlan<ValuesNode>();
  std::set<std::string> taken;
  for (const ResultColumn& column : result.columns) {
    std::string name = column.name;
    for (int repeat = 1; !taken.insert(name).second; ++repeat)
      name = fmt::format("{}_{}", column.name, repeat);
    values->columns.push_back(plan.NewColumn(column.type));
    table.columns.push_back({std::move(name), values->columns.back()});
  }
  for (const Batch& batch : result.batches) {
    for (size_t row = 0; row < batch.rows; ++row) {
      std::vector<ExprPtr>& cells = values->rows.emplace_back();
      for (size_t column = 0; column < result.columns.size(); ++column) {
        cells.push_back(MakeConstant(batch.columns[column].ValueAt(row), result.columns[column].type));
      }
    }
  }
  table.plan = std::move(values);
  return table;
}

}  // namespace firn
