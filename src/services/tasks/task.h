#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/snapshot.h"
#include "services/parameters.h"
#include "sql/node.h"

namespace firn {

/// The Object::details of a task. Its options, SCHEDULE and FINALIZE among them, are Object::properties.
struct TaskDefinition {
  std::string body;
  std::string condition;
  std::vector<std::string> after;  ///< Names in its own schema.
  ObjectId resumed_as = 0;         ///< Its own id while it is started, so that a clone is not.
  int64_t resumed_at = 0;
  int64_t suspended_at = 0;
  std::string suspended_because;
  FIRN_FIELDS(body, condition, after, resumed_as, resumed_at, suspended_at, suspended_because)
};

/// A task's id as SQL shows it.
inline std::string TaskIdText(ObjectId task) { return Uuid{0, task}.ToString(); }

/// A task's record, decoded.
struct DecodedTask {
  explicit DecodedTask(Object record);

  bool started() const { return definition.resumed_as != 0 && definition.resumed_as == object.id; }
  void Resume(int64_t now);
  void Suspend(int64_t now, std::string_view reason);

  /// Empty if it is not set.
  std::string_view Option(std::string_view name) const;
  /// One of the options that are counts, or its default.
  int64_t Count(std::string_view name) const;
  /// Throws for an option that tasks lack, or a value that does not suit it.
  void Set(const ast::Option& option);
  void Unset(const ast::Identifier& name);
  /// Those of its options that are parameters of its session.
  ParameterTexts SessionParameters() const;

  Object Record() const;

  Object object;
  TaskDefinition definition;
};

/// The tasks of one schema, and the links between them.
class TaskGraphs {
 public:
  TaskGraphs(const Snapshot& snapshot, ObjectId schema);

  const DecodedTask* Find(std::string_view name) const;
  /// Adds `task`, in place of any of its name. Pointers that were given out end here.
  void Put(DecodedTask task);

  /// Those that exist: its predecessors, or the root that it finalizes.
  std::vector<const DecodedTask*> Parents(const DecodedTask& task) const;
  /// `task` itself if it has no parents. Requires: there is no cycle.
  const DecodedTask& RootOf(const DecodedTask& task) const;
  /// `task` and all that follow it, each after those of its predecessors that are among them, and a finalizer
  /// last. Throws if they form a cycle.
  std::vector<const DecodedTask*> From(const DecodedTask& task) const;

 private:
  std::vector<DecodedTask> tasks_;
};

}  // namespace firn
