#pragma once

#include <string>
#include <vector>

#include "compiler/changes/definition.h"
#include "services/pipelines/refresh_history.h"
#include "services/statement_context.h"
#include "sql/node.h"

namespace firn {

/// Brings a dynamic table or materialized view up to the statement's snapshot. A dynamic table's refresh
/// takes in the dynamic tables that it reads, so all reach one data timestamp in one commit.
class Refresh {
 public:
  /// While preparing: requires of each table's owner what its query needs. `table` may be yet to be created.
  Refresh(StatementContext& context, const ObjectPtr& table);

  const changes::Definition& definition() const { return steps_.back().definition; }
  /// For PreparedStatement::locks.
  std::vector<ObjectId> Locks() const;

  /// While preparing, if it is to Run: chooses the warehouse.
  void RequireWarehouse() const;
  /// While running, once. `id` is the table's. Its record comes last, and all go to the history on commit.
  std::vector<RefreshRecord> Run(ObjectId id, const std::string& trigger);

 private:
  struct Step {
    ObjectPtr table;
    Settings settings;
    changes::Definition definition;
  };

  void AddStep(const ObjectPtr& table, std::vector<ObjectPtr>& readers);
  RefreshRecord RunStep(Step& step, ObjectId id);
  void Write(BoundQuery query, const Settings& settings, RefreshRecord& record);

  StatementContext& context_;
  std::vector<Step> steps_;  // Each after those that it reads.
};

/// While preparing: throws unless a dynamic table that has been given `options` can be refreshed.
void CheckRefreshOptions(const StatementContext& context, const ast::Options& options, const Object& table);

/// The record of a refresh of `table` that `error` ended.
RefreshRecord FailedRefresh(const Object& table, const Query& query, std::string trigger, const Error& error,
                            int64_t now);

}  // namespace firn
