#include <map>
#include <utility>

#include "base/serial.h"
#include "compiler/binder/changes.h"
#include "compiler/changes/materialization.h"
#include "compiler/changes/stream.h"
#include "services/pipelines/refresh_options.h"
#include "services/pipelines/statements.h"
#include "services/pipelines/tracking.h"

namespace firn {
namespace {

/// By the ids of their originals.
std::map<ObjectId, ObjectPtr> ClonedSources(const Snapshot& catalog, const ObjectPtr& root) {
  using enum ObjectKind;
  std::map<ObjectId, ObjectPtr> clones;
  for (const ObjectKind kind : {kTable, kView, kDynamicTable, kMaterializedView}) {
    for (const ObjectPtr& clone : ObjectsWithin(catalog, root, kind)) clones[clone->cloned_from] = clone;
  }
  return clones;
}

void Follow(const ObjectPtr& source, const BindInputs& inputs, Object& stream) {
  try {
    StartStream(inputs.catalog, BindChangeSource(source, inputs), stream);
  } catch (const Error& error) {
    if (!error.kind().compilation) throw;
    // The view does not compile here, and the stream must not go on with the original.
    changes::StreamState state = changes::StreamState::Of(stream);
    state.objects = {source->id, 0};
    stream.details = Serialize(state);
    stream.holds.clear();
  }
}

void SettleStreams(StatementContext& context, const Snapshot& catalog, const ObjectPtr& root) {
  const std::map<ObjectId, ObjectPtr> clones = ClonedSources(catalog, root);
  const BindInputs statement_inputs = context.bind_inputs();
  for (const ObjectPtr& clone : ObjectsWithin(catalog, root, ObjectKind::kStream)) {
    Object stream = *clone;
    changes::StreamState state = changes::StreamState::Of(stream);
    if (const auto source = clones.find(state.objects.front()); source != clones.end()) {
      Follow(source->second, {catalog, statement_inputs.session, statement_inputs.binds}, stream);
    } else if (!state.frontier) {
      // Its own creation is later than its original's.
      const ObjectPtr original = catalog.ObjectAt(clone->cloned_from, catalog.point().commit);
      FIRN_CHECK(original != nullptr);
      state.frontier = original->created;
      stream.details = Serialize(state);
    }
    context.transaction().Alter(std::move(stream));
  }
}

}  // namespace

void SettlePipelineClones(StatementContext& context, ObjectId clone) {
  const SnapshotPtr catalog = context.transaction().Read();
  const ObjectPtr root = catalog->Find(clone);
  if (root == nullptr) return;
  SettleStreams(context, *catalog, root);
  for (const ObjectPtr& table : ObjectsWithin(*catalog, root, ObjectKind::kDynamicTable)) {
    Object suspended = *table;
    SuspendRefreshes(suspended, catalog->point().time);
    context.transaction().Alter(std::move(suspended));
  }
  for (const ObjectPtr& view : ObjectsWithin(*catalog, root, ObjectKind::kMaterializedView)) {
    if (view->parent == catalog->ObjectAt(view->cloned_from, catalog->point().commit)->parent) continue;
    // Its names may mean other tables here, so upkeep must look at it again.
    Object outdated = *view;
    changes::Materialization state = changes::Materialization::Of(outdated);
    state.data_time.reset();
    outdated.details = Serialize(state);
    context.transaction().Alter(std::move(outdated));
  }
}

}  // namespace firn
