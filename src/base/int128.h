#pragma once

namespace firn {

using Int128 = __int128;
using UInt128 = unsigned __int128;

}  // namespace firn
