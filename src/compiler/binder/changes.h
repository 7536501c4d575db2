#pragma once

#include "compiler/binder/context.h"
#include "compiler/changes/definition.h"

namespace firn {

/// A table, view, dynamic table or materialized view, as what CHANGES reads. Its first use is of `source`.
changes::Definition BindChangeSource(const ObjectPtr& source, const BindInputs& inputs);

/// The query of a dynamic table or materialized view, in the types of its columns. It need not be in the
/// catalog yet.
changes::Definition BindStoredQuery(const ObjectPtr& table, const BindInputs& inputs);

namespace binder {

/// `source` under the CHANGES clause of `table`.
Relation ReadChanges(const ObjectPtr& source, const ast::NamedTable& table, const Environment& environment);
Relation ReadStream(const ObjectPtr& stream, const Environment& environment);
/// Its stored rows and what has changed since, or else its query.
Relation ReadMaterializedView(const ObjectPtr& view, BindContext& context);
/// Throws for a dynamic table that has never been refreshed.
void CheckInitialized(const Object& table, const Snapshot& catalog);

}  // namespace binder
}  // namespace firn
