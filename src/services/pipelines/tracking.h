#pragma once

#include <vector>

#include "compiler/changes/definition.h"
#include "services/statement_context.h"

namespace firn {

/// Turns CHANGE_TRACKING on for all that a query reads.
class TrackingSwitch {
 public:
  /// While preparing: requires ownership of what does not have it on yet.
  TrackingSwitch(StatementContext& context, const std::vector<ObjectUse>& uses);
  /// Likewise for what `object` reads, if it is a view that has it on. Otherwise it has nothing to do.
  static TrackingSwitch Beneath(StatementContext& context, const Object& object);

  /// While running.
  void TurnOn(StatementContext& context) const;

 private:
  std::vector<ObjectPtr> untracked_;
};

/// Points `stream` at `source`, with its frontier at the commit that stores it.
void StartStream(const Snapshot& catalog, const changes::Definition& source, Object& stream);

/// The objects of `kind` in `container` at any depth, or `container` itself if it is one.
std::vector<ObjectPtr> ObjectsWithin(const Snapshot& catalog, const ObjectPtr& container, ObjectKind kind);

}  // namespace firn
