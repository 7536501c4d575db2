#include "cli/chunk_fetcher.h"

namespace firn {
namespace {

constexpr size_t kMostDownloads = 4;
constexpr size_t kMostBytesAhead = size_t{64} << 20;

}  // namespace

ChunkFetcher::ChunkFetcher(const DriverClient& client, std::span<const RemoteChunk> chunks)
    : client_(client), unstarted_(chunks) {
  StartDownloads();
}

std::vector<TextRow> ChunkFetcher::Next() {
  const std::string text = downloads_.front().text.get();
  bytes_ahead_ -= downloads_.front().bytes;
  downloads_.pop_front();
  StartDownloads();
  return ParseChunk(text);
}

void ChunkFetcher::StartDownloads() {
  for (; !unstarted_.empty() && downloads_.size() < kMostDownloads; unstarted_ = unstarted_.subspan(1)) {
    const RemoteChunk& chunk = unstarted_.front();
    if (!downloads_.empty() && bytes_ahead_ + chunk.bytes > kMostBytesAhead) return;
    bytes_ahead_ += chunk.bytes;
    downloads_.push_back(
        {std::async(std::launch::async, [this, &chunk] { return client_.Download(chunk); }), chunk.bytes});
  }
}

}  // namespace firn
