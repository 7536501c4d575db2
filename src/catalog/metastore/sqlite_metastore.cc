#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <initializer_list>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/error_codes.h"
#include "catalog/metastore/idle_connections.h"
#include "catalog/metastore/metastore.h"
#include "catalog/metastore/sqlite_guest.h"

namespace firn {
namespace {

/// Held until destruction or the process's death. It is a file of its own because closing any descriptor of
/// the database would drop SQLite's locks on it.
class ServerLock {
 public:
  explicit ServerLock(const std::string& database)
      : descriptor_(open((database + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
    if (descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
    const int fault = errno;
    if (descriptor_ >= 0) close(descriptor_);
    if (fault == EWOULDBLOCK) {
      throw Error(errors::kMetastoreInUse,
                  fmt::format("The metastore '{}' is in use by another Firn process.", database));
    }
    throw Error(errors::kIo,
                fmt::format("Cannot lock the metastore '{}': {}.", database, std::strerror(fault)));
  }
  ServerLock(const ServerLock&) = delete;
  ServerLock& operator=(const ServerLock&) = delete;
  ~ServerLock() { close(descriptor_); }

 private:
  const int descriptor_;
};

class SqliteConnection final : public KeyValueWriter {
 public:
  explicit SqliteConnection(std::string path) : path_(std::move(path)) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(
        path_.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    Check(status);
    sqlite3_extended_result_codes(opened, 1);
    sqlite3_busy_timeout(opened, 10'000);
  }

  /// Runs `sql` on `arguments`, and calls `on_row` for each row.
  void Query(const char* sql, std::initializer_list<std::string_view> arguments,
             FunctionRef<void(sqlite3_stmt*)> on_row, int64_t limit = -1) {
    const std::unique_ptr<sqlite3_stmt, Reset> statement(Prepared(sql));
    int index = 0;
    for (const std::string_view bytes : arguments) {
      Check(sqlite3_bind_blob64(statement.get(), ++index, bytes.empty() ? "" : bytes.data(), bytes.size(),
                                SQLITE_STATIC));
    }
    if (limit >= 0) Check(sqlite3_bind_int64(statement.get(), ++index, limit));
    int status = 0;
    while ((status = sqlite3_step(statement.get())) == SQLITE_ROW) on_row(statement.get());
    Check(status);
  }

  void Run(const char* sql, std::initializer_list<std::string_view> arguments = {}) {
    Query(sql, arguments, [](sqlite3_stmt*) {});
  }

  /// Runs `sql` without keeping it prepared: a PRAGMA may act while it is prepared, and not when it is rerun.
  void Configure(const char* sql) { Check(sqlite3_exec(database_.get(), sql, nullptr, nullptr, nullptr)); }

  /// Runs `body` between `begin` and a commit.
  void Transact(const char* begin, FunctionRef<void()> body) {
    Run(begin);
    try {
      body();
      Run("COMMIT");
    } catch (...) {
      sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
  }

  std::vector<std::optional<std::string>> GetMany(std::span<const std::string> keys) override {
    std::vector<std::optional<std::string>> values(keys.size());
    for (size_t i = 0; i < keys.size(); ++i) {
      Query("SELECT value FROM entries WHERE key = ?", {keys[i]},
            [&](sqlite3_stmt* row) { values[i] = Bytes(row, 0); });
    }
    return values;
  }

  std::vector<KeyValue> Scan(const KeyRange& range, size_t limit, ScanOrder order) override {
    std::vector<KeyValue> entries;
    Query(
        order == ScanOrder::kAscending
            ? "SELECT key, value FROM entries WHERE key >= ? AND key < ? ORDER BY key LIMIT ?"
            : "SELECT key, value FROM entries WHERE key >= ? AND key < ? ORDER BY key DESC LIMIT ?",
        {range.begin, range.end},
        [&](sqlite3_stmt* row) { entries.push_back({Bytes(row, 0), Bytes(row, 1)}); },
        static_cast<int64_t>(std::min<size_t>(limit, INT64_MAX)));
    return entries;
  }

  void Put(const std::string& key, std::string_view value) override {
    CheckKeySize(key);
    Run("INSERT INTO entries VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value",
        {key, value});
  }

  void Delete(const std::string& key) override { Run("DELETE FROM entries WHERE key = ?", {key}); }

  void DeleteRange(const KeyRange& range) override {
    Run("DELETE FROM entries WHERE key >= ? AND key < ?", {range.begin, range.end});
  }

 private:
  struct Close {
    void operator()(sqlite3* database) const { sqlite3_close(database); }
  };
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  struct Reset {
    void operator()(sqlite3_stmt* statement) const { sqlite3_reset(statement); }
  };

  static std::string Bytes(sqlite3_stmt* row, int column) {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(row, column));
    return {bytes, bytes + sqlite3_column_bytes(row, column)};
  }

  sqlite3_stmt* Prepared(const char* sql) {
    auto& statement = statements_[sql];
    if (!statement) {
      sqlite3_stmt* prepared = nullptr;
      Check(sqlite3_prepare_v2(database_.get(), sql, -1, &prepared, nullptr));
      statement.reset(prepared);
    }
    return statement.get();
  }

  void Check(int status) const {
    if (status == SQLITE_OK || status == SQLITE_DONE) return;
    ErrorKind kind = errors::kIo;
    if ((status & 0xFF) == SQLITE_CORRUPT || status == SQLITE_NOTADB) kind = errors::kCorrupt;
    // The bytes may have reached the disk all the same, and a restart would then find them.
    if (status == SQLITE_IOERR_FSYNC) kind = errors::kCommitUnknown;
    throw Error(kind, fmt::format("The metastore '{}' failed: {}.", path_, sqlite3_errmsg(database_.get())));
  }

  const std::string path_;
  std::unique_ptr<sqlite3, Close> database_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Finalize>> statements_;  // By literal.
};

class SqliteMetastore final : public Metastore {
 public:
  SqliteMetastore(const std::string& path, bool exclusive)
      : path_(path), lock_(exclusive ? std::make_unique<ServerLock>(path) : nullptr), writer_(path) {
    writer_.Configure("PRAGMA journal_mode = WAL");
    writer_.Configure("PRAGMA synchronous = FULL");
    writer_.Configure("CREATE TABLE IF NOT EXISTS entries (key BLOB NOT NULL UNIQUE, value BLOB NOT NULL)");
  }

  void Read(FunctionRef<void(KeyValueReader&)> body) override {
    std::unique_ptr<SqliteConnection> reader = TakeReader();
    reader->Transact("BEGIN", [&] { body(*reader); });
    readers_.Give(std::move(reader));
  }

  std::optional<std::string> Get(const std::string& key) override {
    std::unique_ptr<SqliteConnection> reader = TakeReader();
    std::optional<std::string> value = reader->Get(key);
    readers_.Give(std::move(reader));
    return value;
  }

  void Write(Durability durability, FunctionRef<void(KeyValueWriter&)> body) override {
    const std::lock_guard lock(writing_);
    if (durability != durability_) {
      writer_.Configure(durability == Durability::kSynced ? "PRAGMA synchronous = FULL"
                                                          : "PRAGMA synchronous = NORMAL");
      durability_ = durability;
    }
    writer_.Transact("BEGIN IMMEDIATE", [&] { body(writer_); });
  }

  bool exclusive() const override { return lock_ != nullptr; }

 private:
  std::unique_ptr<SqliteConnection> TakeReader() {
    std::unique_ptr<SqliteConnection> reader = readers_.Take();
    return reader ? std::move(reader) : std::make_unique<SqliteConnection>(path_);
  }

  const std::string path_;
  const std::unique_ptr<ServerLock> lock_;
  std::mutex writing_;
  SqliteConnection writer_;
  Durability durability_ = Durability::kSynced;
  IdleConnections<SqliteConnection> readers_;
};

}  // namespace

std::unique_ptr<Metastore> OpenSqliteMetastore(const std::string& path) {
  return std::make_unique<SqliteMetastore>(path, /*exclusive=*/true);
}

std::unique_ptr<Metastore> OpenSqliteMetastoreAsGuest(const std::string& path) {
  return std::make_unique<SqliteMetastore>(path, /*exclusive=*/false);
}

}  // namespace firn
