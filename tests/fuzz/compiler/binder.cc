// Binds a query or DML statement, and optimizes it with and without the optional rules.

#include "compiler/binder/binder.h"

#include <filesystem>

#include "catalog/catalog.h"
#include "compiler/binder/dml.h"
#include "compiler/explain.h"
#include "compiler/optimizer/optimizer.h"
#include "fuzz/queries.h"
#include "fuzz/target.h"
#include "sql/parser.h"

namespace firn::fuzz {
namespace {

/// Has the tables that SampleQueries reads, each with a file that only the catalog knows of.
class SampleCatalog {
 public:
  SampleCatalog() {
    std::filesystem::create_directories(folder_);
    store_ = OpenSqliteMetastore(folder_ / "catalog");
    catalog_ = std::make_unique<Catalog>(*store_, 1, clock_, CatalogOptions{.heartbeat_thread = false});
    const auto transaction = catalog_->Begin(1);
    const ObjectId database = *transaction->Create({.kind = ObjectKind::kDatabase, .name = "D"});
    Object table{.parent =
                     *transaction->Create({.kind = ObjectKind::kSchema, .parent = database, .name = "S"})};
    for (const auto& [name, type] :
         {std::pair("N", Type::Number()), std::pair("F", Type::Float()), std::pair("S", Type::Text()),
          std::pair("D", Type::Date()), std::pair("Z", Type::Timestamp(TypeId::kTimestampTz)),
          std::pair("V", Type::Variant())}) {
      table.table.AddColumn({.name = name, .type = type});
    }
    for (const auto& [name, rows] : {std::pair("T", uint64_t{100'000}), std::pair("U", uint64_t{10})}) {
      table.name = name;
      const FileMetadata file{{{1, rows}, rows, rows},
                              {{1, {Value::Integer(1), Value::Integer(10), 0, rows}}}};
      transaction->ChangeFiles(*transaction->Create(table), {file});
    }
    transaction->Commit();
    snapshot_ = catalog_->Read();
  }
  SampleCatalog(const SampleCatalog&) = delete;
  ~SampleCatalog() {
    snapshot_.reset();
    catalog_.reset();
    store_.reset();
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  const Snapshot& snapshot() const { return *snapshot_; }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("firn-" + Uuid::Random().ToString());
  Clock clock_;
  std::unique_ptr<Metastore> store_;
  std::unique_ptr<Catalog> catalog_;
  SnapshotPtr snapshot_;
};

BoundQuery Bind(const ast::Statement& statement, const BindInputs& inputs) {
  if (statement.Is<ast::QueryStatement>())
    return BindQuery(*statement.As<ast::QueryStatement>().query, inputs);
  if (statement.Is<ast::Insert>()) return BindInsert(statement.As<ast::Insert>(), inputs).write;
  if (statement.Is<ast::MultiInsert>())
    return BindMultiInsert(statement.As<ast::MultiInsert>(), inputs).query;
  if (statement.Is<ast::Update>()) return BindUpdate(statement.As<ast::Update>(), inputs).query;
  if (statement.Is<ast::Delete>()) return BindDelete(statement.As<ast::Delete>(), inputs).query;
  if (statement.Is<ast::Merge>()) return BindMerge(statement.As<ast::Merge>(), inputs).query;
  throw NotImplemented("a statement that has no plan");
}

}  // namespace

std::vector<std::string> Seeds() { return SampleQueries(); }

void Run(std::string_view input) {
  static const SampleCatalog catalog;
  const ast::StatementPtr statement = ParseStatement(input);
  const SessionContext session{.names = {"D", "S"}};
  const BindValues binds;
  for (const OptimizerOptions& options : {OptimizerOptions{.workers = 2}, {.optional_rules = false}}) {
    BoundQuery query = Bind(*statement, {catalog.snapshot(), session, binds});
    std::vector<TableVersionPtr> versions;
    versions.reserve(query.tables.size());
    for (const ScannedTable& table : query.tables) versions.push_back(table.version);
    ExplainText(Optimize(std::move(query.plan), versions, session.settings, options));
  }
}

}  // namespace firn::fuzz
