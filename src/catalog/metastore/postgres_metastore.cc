#include <fmt/format.h>
#include <libpq-fe.h>
#include <unistd.h>

#include <algorithm>
#include <initializer_list>
#include <map>
#include <utility>

#include "base/ascii.h"
#include "base/clock.h"
#include "base/error_codes.h"
#include "base/uuid.h"
#include "catalog/metastore/idle_connections.h"
#include "catalog/metastore/metastore.h"

namespace firn {
namespace {

constexpr int64_t kReconnectNanos = 15 * kNanosPerSecond;
constexpr int64_t kContendNanos = 60 * kNanosPerSecond;
constexpr size_t kFlushBytes = size_t{8} << 20;

// The timeout frees the rows of a server that is paused within a transaction. An index scan takes predicate
// locks on what it reads; a sequential one would lock the table, and so conflict with every writer.
constexpr const char* kSessionSettings = R"(
    SET idle_in_transaction_session_timeout = '30s';
    SET enable_seqscan = off;
    SET jit = off;
    SET client_min_messages = error;
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off')";

// A receipt counts the commits of one connection, and changes within each of them.
constexpr const char* kCreateTables = R"(
    SELECT pg_advisory_xact_lock(hashtext('firn_metastore'));
    CREATE TABLE IF NOT EXISTS firn_metastore (key bytea PRIMARY KEY, value bytea NOT NULL);
    CREATE TABLE IF NOT EXISTS firn_receipts (
      connection bytea PRIMARY KEY, serial bytea NOT NULL, written timestamptz NOT NULL DEFAULT now());
    DELETE FROM firn_receipts WHERE written < now() - interval '7 days')";

/// A fault that another attempt may cure.
struct Transient {
  bool disconnected = false;
  std::string message;
};

/// Spaces out attempts, until it is time to give up.
class Backoff {
 public:
  /// False once the time for this kind of fault is spent.
  bool Wait(const Transient& fault) {
    const int64_t now = MonotonicNanos();
    if (first_fault_ == 0) first_fault_ = now;
    if (now - first_fault_ > (fault.disconnected ? kReconnectNanos : kContendNanos)) return false;
    micros_ = std::min<uint32_t>(micros_ * 2, fault.disconnected ? 500'000 : 20'000);
    usleep(static_cast<useconds_t>(Uuid::Random().low % micros_));
    return true;
  }

 private:
  int64_t first_fault_ = 0;
  uint32_t micros_ = 500;
};

template <class Integer>
void AppendBigEndian(std::string& bytes, Integer value) {
  for (int shift = (sizeof value - 1) * 8; shift >= 0; shift -= 8)
    bytes.push_back(static_cast<char>(value >> shift));
}

/// A `bytea[]` in PostgreSQL's binary form.
template <class Strings>
std::string ByteaArray(const Strings& items) {
  constexpr uint32_t kByteaOid = 17;
  std::string bytes;
  // Dimensions, whether any is NULL, element type, length, lower bound.
  for (const uint32_t word : {1U, 0U, kByteaOid, static_cast<uint32_t>(items.size()), 1U})
    AppendBigEndian(bytes, word);
  for (const auto& item : items) {
    AppendBigEndian(bytes, static_cast<uint32_t>(item.size()));
    bytes.append(item);
  }
  return bytes;
}

class Rows {
 public:
  explicit Rows(PGresult* result) : result_(result) {}

  PGresult* result() const { return result_.get(); }
  int size() const { return PQntuples(result()); }
  std::string At(int row, int column) const {
    return {PQgetvalue(result(), row, column), static_cast<size_t>(PQgetlength(result(), row, column))};
  }

 private:
  struct Clear {
    void operator()(PGresult* result) const { PQclear(result); }
  };
  std::unique_ptr<PGresult, Clear> result_;
};

/// Throws Transient or Error. Writes are buffered, and sent in bulk before anything could observe them.
class Connection final : public KeyValueWriter {
 public:
  explicit Connection(const std::string& url) {
    // The URL comes last, so that it overrides these defaults.
    const char* const names[] = {"connect_timeout",
                                 "keepalives_idle",
                                 "keepalives_interval",
                                 "tcp_user_timeout",
                                 "fallback_application_name",
                                 "dbname",
                                 nullptr};
    const char* const values[] = {"10", "10", "5", "30000", "firn", url.c_str(), nullptr};
    connection_.reset(PQconnectdbParams(names, values, 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK) throw Transient{true, LastMessage()};
    Run(kSessionSettings);
  }

  Rows Run(const char* script) { return Checked(PQexec(connection_.get(), script)); }

  /// Arguments and results are in binary form.
  Rows Query(const char* sql, std::initializer_list<std::string_view> arguments) {
    std::vector<const char*> values;
    std::vector<int> lengths;
    for (const std::string_view bytes : arguments) {
      values.push_back(bytes.empty() ? "" : bytes.data());
      lengths.push_back(static_cast<int>(bytes.size()));
    }
    const std::vector<int> binary(values.size(), 1);
    return Checked(PQexecParams(connection_.get(), sql, static_cast<int>(values.size()), nullptr,
                                values.data(), lengths.data(), binary.data(), 1));
  }

  std::vector<std::optional<std::string>> GetMany(std::span<const std::string> keys) override {
    std::vector<std::optional<std::string>> values(keys.size());
    if (keys.empty()) return values;
    Flush();
    const Rows rows = Query(
        "SELECT (SELECT value FROM firn_metastore WHERE key = wanted) "
        "FROM unnest($1::bytea[]) WITH ORDINALITY AS keys (wanted, place) ORDER BY place",
        {ByteaArray(keys)});
    for (int row = 0; row < rows.size(); ++row) {
      if (!PQgetisnull(rows.result(), row, 0)) values[row] = rows.At(row, 0);
    }
    return values;
  }

  std::vector<KeyValue> Scan(const KeyRange& range, size_t limit, ScanOrder order) override {
    Flush();
    std::string count;
    AppendBigEndian(count, std::min<uint64_t>(limit, INT64_MAX));
    const Rows rows = Query(
        order == ScanOrder::kAscending
            ? "SELECT key, value FROM firn_metastore WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3"
            : "SELECT key, value FROM firn_metastore WHERE key >= $1 AND key < $2 ORDER BY key DESC LIMIT $3",
        {range.begin, range.end, count});
    std::vector<KeyValue> entries;
    entries.reserve(rows.size());
    for (int row = 0; row < rows.size(); ++row) entries.push_back({rows.At(row, 0), rows.At(row, 1)});
    return entries;
  }

  void Put(const std::string& key, std::string_view value) override {
    CheckKeySize(key);
    pending_[key] = value;
    pending_bytes_ += key.size() + value.size();
    if (pending_bytes_ > kFlushBytes) Flush();
  }

  void Delete(const std::string& key) override { pending_[key].reset(); }

  void DeleteRange(const KeyRange& range) override {
    Flush();
    Query("DELETE FROM firn_metastore WHERE key >= $1 AND key < $2", {range.begin, range.end});
  }

  void Flush() {
    std::vector<std::string_view> deleted;
    std::vector<std::string_view> keys;
    std::vector<std::string_view> values;
    for (const auto& [key, value] : pending_) {
      (value ? keys : deleted).emplace_back(key);
      if (value) values.emplace_back(*value);
    }
    if (!deleted.empty())
      Query("DELETE FROM firn_metastore WHERE key = ANY ($1::bytea[])", {ByteaArray(deleted)});
    if (!keys.empty()) {
      Query(
          "INSERT INTO firn_metastore SELECT * FROM unnest($1::bytea[], $2::bytea[]) "
          "ON CONFLICT (key) DO UPDATE SET value = excluded.value",
          {ByteaArray(keys), ByteaArray(values)});
    }
    Discard();
  }

  /// Ends any transaction. Returns whether the connection can be used again.
  bool RollBack() {
    Discard();
    if (PQtransactionStatus(connection_.get()) != PQTRANS_IDLE)
      PQclear(PQexec(connection_.get(), "ROLLBACK"));
    return PQtransactionStatus(connection_.get()) == PQTRANS_IDLE;
  }

  const std::string& id() const { return id_; }
  std::string NextSerial() { return fmt::to_string(++serial_); }

 private:
  struct Finish {
    void operator()(PGconn* connection) const { PQfinish(connection); }
  };

  void Discard() {
    pending_.clear();
    pending_bytes_ = 0;
  }

  std::string LastMessage() const { return std::string(TrimSpace(PQerrorMessage(connection_.get()))); }

  Rows Checked(PGresult* result) const {
    Rows rows(result);
    const ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return rows;
    const char* field = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const std::string_view state = field ? field : "";
    // No state means that the server said nothing; class 57P is a shutdown.
    if (PQstatus(connection_.get()) != CONNECTION_OK || state.empty() || state.starts_with("08") ||
        state.starts_with("57P")) {
      throw Transient{true, LastMessage()};
    }
    if (state == "40001" || state == "40P01") throw Transient{false, LastMessage()};
    throw Error(errors::kIo, fmt::format("The PostgreSQL metastore failed: {}", LastMessage()));
  }

  const std::string id_ = Uuid::Random().ToString();
  uint64_t serial_ = 0;
  std::unique_ptr<PGconn, Finish> connection_;
  std::map<std::string, std::optional<std::string>> pending_;  // None deletes.
  size_t pending_bytes_ = 0;
};

class PostgresMetastore final : public Metastore {
 public:
  explicit PostgresMetastore(std::string url) : url_(std::move(url)) {
    // libpq's own complaint would quote the URL, password and all.
    PQconninfoOption* options = PQconninfoParse(url_.c_str(), nullptr);
    if (!options) throw Error(errors::kConfiguration, "The metastore's URL is not a valid PostgreSQL URL.");
    PQconninfoFree(options);
    try {
      auto connection = std::make_unique<Connection>(url_);
      connection->Run(kCreateTables);
      idle_.Give(std::move(connection));
    } catch (const Transient& fault) {
      throw Failure(fault);
    }
  }

  void Read(FunctionRef<void(KeyValueReader&)> body) override {
    Retry([&](Connection& connection) {
      connection.Run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      body(connection);
      connection.Run("COMMIT");
    });
  }

  std::optional<std::string> Get(const std::string& key) override {
    std::optional<std::string> value;
    Retry([&](Connection& connection) { value = connection.Get(key); });
    return value;
  }

  void Write(Durability durability, FunctionRef<void(KeyValueWriter&)> body) override {
    Retry([&](Connection& connection) {
      connection.Run(durability == Durability::kSynced
                         ? "BEGIN ISOLATION LEVEL SERIALIZABLE"
                         : "BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL synchronous_commit = off");
      body(connection);
      connection.Flush();
      Commit(connection);
    });
  }

  bool exclusive() const override { return false; }

 private:
  static Error Failure(const Transient& fault) {
    return {errors::kIo, fmt::format("{}: {}",
                                     fault.disconnected ? "Cannot reach the PostgreSQL metastore"
                                                        : "The PostgreSQL metastore is too busy",
                                     fault.message)};
  }

  void Retry(FunctionRef<void(Connection&)> attempt) {
    Backoff backoff;
    while (true) {
      std::unique_ptr<Connection> connection = idle_.Take();
      try {
        if (!connection) connection = std::make_unique<Connection>(url_);
        attempt(*connection);
        Recycle(std::move(connection));
        return;
      } catch (const Transient& fault) {
        if (fault.disconnected) {
          connection.reset();
          idle_.Clear();
        }
        Recycle(std::move(connection));
        if (!backoff.Wait(fault)) throw Failure(fault);
      } catch (...) {
        Recycle(std::move(connection));
        throw;
      }
    }
  }

  void Recycle(std::unique_ptr<Connection> connection) {
    if (connection && connection->RollBack()) idle_.Give(std::move(connection));
  }

  void Commit(Connection& connection) {
    const std::string serial = connection.NextSerial();
    connection.Query(
        "INSERT INTO firn_receipts VALUES ($1, $2) "
        "ON CONFLICT (connection) DO UPDATE SET serial = excluded.serial, written = now()",
        {connection.id(), serial});
    try {
      const Rows reply = connection.Run("COMMIT");
      FIRN_CHECK(std::string_view(PQcmdStatus(reply.result())) == "COMMIT");
    } catch (const Transient& fault) {
      if (!fault.disconnected || LastCommitted(connection.id()) != serial) throw;
    }
  }

  /// Writing the receipt waits for the transaction that holds it, so the answer is final.
  std::string LastCommitted(const std::string& connection_id) {
    try {
      std::string serial;
      Retry([&](Connection& connection) {
        serial = connection
                     .Query(
                         "INSERT INTO firn_receipts VALUES ($1, '') "
                         "ON CONFLICT (connection) DO UPDATE SET written = now() RETURNING serial",
                         {connection_id})
                     .At(0, 0);
      });
      return serial;
    } catch (const Error& error) {
      throw Error(
          errors::kCommitUnknown,
          fmt::format("The commit may or may not have happened: its reply was lost. {}", error.what()));
    }
  }

  const std::string url_;
  IdleConnections<Connection> idle_;
};

}  // namespace

std::unique_ptr<Metastore> OpenPostgresMetastore(const std::string& url) {
  return std::make_unique<PostgresMetastore>(url);
}

}  // namespace firn
