#include "services/upkeep/clustering_information.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error_codes.h"
#include "compiler/binder/object_names.h"
#include "expr/evaluator.h"
#include "services/upkeep/clustering_order.h"
#include "services/upkeep/clustering_state.h"
#include "sql/ddl.h"
#include "sql/parser.h"

namespace firn {
namespace {

/// The histogram has a bucket for each depth up to this, then one for each power of two.
constexpr size_t kLastSingleDepth = 16;

std::string TextArgument(const ExprPtr& argument, const std::string& function, const Settings& settings) {
  const Value value = EvaluateConstant(argument, settings);
  if (argument->type.id == TypeId::kText && !value.is_null()) return value.string();
  throw Error(errors::kInvalidParameter, fmt::format("The arguments of {} must be text.", function));
}

/// "(a, b)", as CLUSTER BY takes them.
std::vector<std::string> ParseKeys(const std::string& list) {
  const ast::StatementPtr statement = ParseStatement("ALTER TABLE t CLUSTER BY " + list);
  std::vector<std::string> keys;
  for (const ast::ExprPtr& key : statement->As<ast::Alter>().cluster_by) keys.emplace_back(key->text);
  return keys;
}

double Average(const std::vector<FileOverlap>& files, size_t FileOverlap::* measure) {
  double sum = 0;
  for (const FileOverlap& file : files) sum += static_cast<double>(file.*measure);
  return files.empty() ? 0 : std::round(1e4 * sum / static_cast<double>(files.size())) / 1e4;
}

std::string Report(const std::vector<std::string>& keys, const std::vector<FileOverlap>& files) {
  std::map<size_t, size_t> buckets;
  for (size_t depth = 0; depth <= kLastSingleDepth; ++depth) buckets[depth] = 0;
  for (const FileOverlap& file : files) {
    ++buckets[file.depth <= kLastSingleDepth ? file.depth : std::bit_ceil(file.depth)];
  }
  nlohmann::ordered_json report;
  report["cluster_by_keys"] = DescribeClusterKeys(keys);
  report["total_partition_count"] = files.size();
  report["total_constant_partition_count"] = std::ranges::count_if(files, &FileOverlap::constant);
  report["average_overlaps"] = Average(files, &FileOverlap::overlaps);
  report["average_depth"] = Average(files, &FileOverlap::depth);
  for (const auto& [depth, count] : buckets) {
    report["partition_depth_histogram"][fmt::format("{:05}", depth)] = count;
  }
  return report.dump(2);
}

}  // namespace

ExprPtr ClusteringFunction(const StatementContext& context, QueryControl& control, const std::string& name,
                           std::span<const ExprPtr> args) {
  const bool depth_only = name == "SYSTEM$CLUSTERING_DEPTH";
  if (!depth_only && name != "SYSTEM$CLUSTERING_INFORMATION") return nullptr;
  if (args.empty()) {
    throw Error(errors::kTooFewArguments,
                fmt::format("not enough arguments for function [{}()], expected 1, got 0", name));
  }
  if (args.size() > 2 || (args.size() == 2 && args[1]->type.is_numeric())) {
    throw NotImplemented(name + " with more than a table and its keys");
  }
  const Snapshot& snapshot = context.snapshot();
  const ObjectPtr table = ResolveObject(snapshot, context.names(), ObjectKind::kTable,
                                        ParseName(TextArgument(args[0], name, context.settings())), "SELECT");
  context.Require(table, "SELECT");
  const std::vector<std::string> keys = args.size() == 2
                                            ? ParseKeys(TextArgument(args[1], name, context.settings()))
                                            : table->table.cluster_keys;
  if (keys.empty() || !HasFiles(table->kind)) throw NotClustered(*table);

  const TableVersionPtr version = snapshot.Version(table->id);
  const TableReader reader(*table, context.account().warehouses().own(), control);
  ClusteringOrder order(keys, *table, snapshot);
  order.Prepare(*version, reader, context.account().catalog().Records(kCurveRecords));
  const std::vector<FileOverlap> files = MeasureOverlap(order.Spans(*version, reader));
  return depth_only ? MakeConstant(Value::Double(Average(files, &FileOverlap::depth)), Type::Float())
                    : MakeText(Report(keys, files));
}

}  // namespace firn
