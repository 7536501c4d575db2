#include "compiler/binder/sequences.h"

#include <utility>

#include "base/error_codes.h"
#include "base/serial.h"
#include "compiler/binder/object_names.h"
#include "expr/sequence_draws.h"

namespace firn {
namespace {

ObjectPtr SequenceBefore(ast::Name name, const Snapshot& catalog, const NameContext& names) {
  if (name.parts.size() < 2 || name.last() != "NEXTVAL") return nullptr;
  name.parts.pop_back();
  return FindObject(catalog, names, ObjectKind::kSequence, name, "SELECT");
}

ExprPtr UseSequence(const ObjectPtr& sequence, const binder::Environment& environment) {
  environment.context.query().uses.push_back({sequence, "USAGE", environment.view});
  return NextValueOf(Deserialize<Sequence>(sequence->details));
}

}  // namespace

ObjectPtr FindSequence(const ast::Expr& expr, const Snapshot& catalog, const NameContext& names) {
  return expr.Is<ast::ColumnRef>() ? SequenceBefore(expr.As<ast::ColumnRef>().name, catalog, names) : nullptr;
}

ExprPtr NextValueOf(const Sequence& sequence) {
  return MakeNextValue(sequence.counter, sequence.start, sequence.step);
}

namespace binder {

ExprPtr BindNextValue(const ast::Name& name, const Environment& environment) {
  const ObjectPtr sequence = SequenceBefore(name, environment.context.inputs().catalog, environment.names);
  return sequence ? UseSequence(sequence, environment) : nullptr;
}

bool IsGetNextValue(const ast::Call& call) { return call.name.ToString() == "GETNEXTVAL"; }

FromClause BindGetNextValue(const ast::Call& call, PlanPtr input, const Environment& environment) {
  if (call.args.size() != 1 || !call.args[0]->Is<ast::ColumnRef>() || !call.named_args.empty())
    throw Error(errors::kInvalidParameter, "GETNEXTVAL takes the name of a sequence.", call.position);
  const ObjectPtr sequence =
      ResolveObject(environment.context.inputs().catalog, environment.names, ObjectKind::kSequence,
                    call.args[0]->As<ast::ColumnRef>().name, "SELECT");
  const Assignment value = environment.context.Assign(UseSequence(sequence, environment));
  const std::vector<NamedColumn> columns = {{"NEXTVAL", value.column}};
  return {Project(std::move(input), {value}), Scope({.columns = ColumnList(columns)})};
}

}  // namespace binder
}  // namespace firn
