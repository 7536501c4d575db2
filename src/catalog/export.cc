#include "catalog/export.h"

#include <algorithm>
#include <unordered_map>

#include "base/error_codes.h"
#include "catalog/records.h"

namespace firn {

std::optional<DeploymentRecord> FindDeployment(KeyValueReader& reader) {
  return DecodeIfAny<DeploymentRecord>(reader.Get(Keys(0).Of(KeySpace::kDeployment)));
}

std::vector<FileRef> ExportAccount(KeyValueReader& reader, AccountId account,
                                   std::span<const std::string_view> left_out,
                                   FunctionRef<void(const KeyValue&)> visit) {
  using enum KeySpace;
  const Keys keys(account);
  std::vector<std::string> skipped{keys.Of(kLease), keys.Of(kLock), keys.Of(kWait), keys.Of(kTransaction)};
  for (const std::string_view name : left_out) skipped.push_back(keys.Of(kRecords, name, "/"));
  const std::string manifests = keys.Of(kManifest);

  std::unordered_map<FileId, FileRef> files;
  reader.ForEach({PackKey(account), PackKey(account + 1)}, [&](const KeyValue& entry) {
    if (std::ranges::any_of(skipped,
                            [&](const std::string& prefix) { return entry.key.starts_with(prefix); }))
      return;
    visit(entry);
    if (!entry.key.starts_with(manifests)) return;
    const auto manifest = DecodeRecord<Manifest>(entry.value);
    if (manifest.height == 0) files.emplace(manifest.id, manifest.file());
  });
  reader.ForEach(keys.Under(kMark),
                 [&](const KeyValue& entry) { files.erase(DecodeRecord<MarkRecord>(entry.value).id); });

  std::vector<FileRef> needed;
  needed.reserve(files.size());
  for (const auto& [id, file] : files) needed.push_back(file);
  return needed;
}

void ImportDeployment(KeyValueWriter& writer, const DeploymentRecord& deployment) {
  if (FindDeployment(writer)) throw Error(errors::kConfiguration, "The metastore is not empty.");
  writer.Put(Keys(0).Of(KeySpace::kDeployment), EncodeRecord(deployment));
}

}  // namespace firn
