#pragma once

#include <memory>
#include <string>

#include "catalog/metastore/metastore.h"

namespace firn {

/// Opens a SQLite metastore that a server may have open, for a process that commits nothing. The server
/// respects this one's leases, until it restarts.
std::unique_ptr<Metastore> OpenSqliteMetastoreAsGuest(const std::string& path);

}  // namespace firn
