#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/snapshot.h"

/// What can be granted, and on what.
namespace firn {

/// The kind that KindName spells so.
ObjectKind KindNamed(std::string_view name);
/// kAccount, kDatabase or kSchema.
ObjectKind ContainerKindOf(ObjectKind kind);

/// What GRANT ALL means for objects of `kind`. OWNERSHIP is not among them.
std::vector<std::string> PrivilegesOn(ObjectKind kind);
/// Throws unless `privilege` is among PrivilegesOn(kind).
void CheckPrivilegeSuits(ObjectKind kind, const std::string& privilege);

/// Everything that `container` holds, however deeply, each container before its contents.
std::vector<ObjectPtr> ContentsOf(const Snapshot& snapshot, const Object& container);

}  // namespace firn
