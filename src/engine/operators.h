#pragma once

#include "engine/operator.h"

/// The entry point of each operator: see engine/operator.h.
namespace firn {

struct AggregateNode;
struct FilterNode;
struct FlattenNode;
struct GenerateNode;
struct JoinNode;
struct LimitNode;
struct ProjectNode;
struct RecursionNode;
struct ResultScanNode;
struct ScanNode;
struct SharedScanNode;
struct SortNode;
struct StageScanNode;
struct TableChangeNode;
struct TableWriteNode;
struct UnionAllNode;
struct ValuesNode;
struct WindowNode;
struct WorkingTableNode;

void RunScan(const ScanNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunStageScan(const StageScanNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunResultScan(const ResultScanNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunValues(const ValuesNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunGenerate(const GenerateNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunSharedScan(const SharedScanNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunReceive(const ReceiveNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunFilter(const FilterNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunProject(const ProjectNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunFlatten(const FlattenNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunLimit(const LimitNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunUnionAll(const UnionAllNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunJoin(const JoinNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunAggregate(const AggregateNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunSort(const SortNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunWindow(const WindowNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunRecursion(const RecursionNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunWorkingTable(const WorkingTableNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunTableWrite(const TableWriteNode& node, const Layout& wanted, Consumer& out, Execution& execution);
void RunTableChange(const TableChangeNode& node, Execution& execution);

}  // namespace firn
