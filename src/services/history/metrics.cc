#include "services/history/metrics.h"

#include <fmt/format.h>

#include <algorithm>

#include "services/account.h"

namespace firn {
namespace {

void AppendHeading(std::string_view name, std::string_view type, std::string_view help, std::string& text) {
  text += fmt::format("# HELP firn_{0} {2}\n# TYPE firn_{0} {1}\n", name, type, help);
}

void AppendNumber(std::string_view name, std::string_view help, uint64_t value, std::string& text) {
  AppendHeading(name, name.ends_with("_total") ? "counter" : "gauge", help, text);
  text += fmt::format("firn_{} {}\n", name, value);
}

}  // namespace

void QueryMetrics::Count(const Query& query) {
  const QueryFacts facts = query.facts();
  const bool succeeded = query.state() == QueryState::kSucceeded;
  const double seconds = static_cast<double>(query.end_time() - query.origin().start_time) / kNanosPerSecond;
  const std::scoped_lock lock(mutex_);
  ++ended_[{facts.type, succeeded ? "success" : "failure"}];
  ++count_;
  seconds_ += seconds;
  for (size_t i = 0; i < buckets_.size(); ++i) buckets_[i] += seconds <= kBucketSeconds[i] ? 1 : 0;
  reused_ += facts.reused ? 1 : 0;
  if (succeeded && !facts.operators.empty()) chunks_ += query.result().chunks.size();
  scans_.Merge({.counters = {facts.Totals()}});
}

void QueryMetrics::CountUnrecorded() {
  const std::scoped_lock lock(mutex_);
  ++unrecorded_;
}

void QueryMetrics::AppendTo(std::string& text) const {
  const std::scoped_lock lock(mutex_);
  AppendHeading("queries_total", "counter", "Statements that have ended.", text);
  for (const auto& [labels, count] : ended_) {
    text += fmt::format("firn_queries_total{{type=\"{}\",status=\"{}\"}} {}\n", labels.first, labels.second,
                        count);
  }
  AppendHeading("query_seconds", "histogram", "Time from a statement's arrival to its end.", text);
  for (size_t i = 0; i < buckets_.size(); ++i) {
    text += fmt::format("firn_query_seconds_bucket{{le=\"{}\"}} {}\n", kBucketSeconds[i], buckets_[i]);
  }
  text += fmt::format("firn_query_seconds_bucket{{le=\"+Inf\"}} {}\n", count_);
  text += fmt::format("firn_query_seconds_sum {}\nfirn_query_seconds_count {}\n", seconds_, count_);
  AppendNumber("results_reused_total", "Queries answered by an earlier result.", reused_, text);
  AppendNumber("result_chunks_total", "Result chunks stored.", chunks_, text);
  AppendNumber("queries_unrecorded_total", "Statements left out of a history that could not be written.",
               unrecorded_, text);
  const OperatorCounters& scans = scans_.counters.front();
  AppendNumber("scan_files_total", "Files in the tables that were scanned.", scans.files_total, text);
  AppendNumber("scan_files_pruned_total", "Files skipped by their statistics.", scans.files_pruned, text);
  AppendNumber("scan_files_cached_total", "Files scanned from a worker's cache.", scans.files_cached, text);
  AppendNumber("scan_files_stolen_total", "Files read by a worker other than their own.", scans.files_stolen,
               text);
  AppendNumber("scan_read_bytes_total", "Bytes that scans read from the object store.", scans.bytes_read,
               text);
}

std::string PrometheusText(Account& account) {
  std::string text;
  account.history().metrics().AppendTo(text);
  const QueryRegistry::Queries running = account.queries().Running();
  const auto is_running = [](const auto& query) { return query->state() == QueryState::kRunning; };
  const auto is_blocked = [&](const auto& query) { return is_running(query) && query->blocked(); };
  AppendNumber("queries_running", "Statements that have not ended.",
               std::ranges::count_if(running, is_running), text);
  AppendNumber("queries_blocked", "Statements waiting for a lock.",
               std::ranges::count_if(running, is_blocked), text);
  return text;
}

}  // namespace firn
