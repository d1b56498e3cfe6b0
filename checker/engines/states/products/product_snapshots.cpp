#include "engines/states/products/product_snapshots.h"

#include "engines/states/transfer/search_flags.h"

namespace lockcheck::states {
namespace {

constexpr std::size_t kProductsPerRecord = 16384;

Message record_of(RecordKind kind, const Message& content) {
  Message record{static_cast<std::byte>(kind)};
  record.insert(record.end(), content.begin(), content.end());
  return record;
}

}  // namespace

void ProductSnapshots::restore() {
  if (!saved_search_.is_active()) return;
  saved_search_.restore(search_.numbering(), [&](RecordKind kind, WireReader& in) {
    search_.check_limits();
    if (kind == RecordKind::products) return search_.read_products(in.rest());
    if (kind != RecordKind::summary) throw Malformed("a record is of the wrong kind");
    SearchFlags flags;
    read_flags(in.bytes(), search_.numbering(), flags);
    search_.read_progress(in.rest());
    search_.resume();
  });
}

void ProductSnapshots::save_if_due() {
  if (saved_search_.is_active() && saved_search_.is_due()) save(Haste::now);
}

// A round that was cut, or that found a violation, has taken products and kept no successors. So
// the last save stands.
void ProductSnapshots::save(Haste haste) {
  Cluster& cluster = search_.cluster();
  if (!saved_search_.is_active() ||
      cluster.any("unsaveable", !search_.is_whole() || search_.rounds() == saved_rounds_))
    return;
  NodeNumbering& numbering = search_.numbering();
  search_.share_edges();
  saved_search_.begin_save(numbering);
  for (Message products;
       cluster.any("more", !(products = search_.write_new_products(kProductsPerRecord)).empty());) {
    saved_search_.add_from_all(
        Life::lasting,
        {products.empty() ? Message() : compress(record_of(RecordKind::products, products))});
  }
  Message summary;
  put_bytes(summary, write_flags({}, numbering));
  for (const Message& progress : cluster.gather("progress", search_.write_progress()))
    summary.insert(summary.end(), progress.begin(), progress.end());
  saved_search_.end_save(record_of(RecordKind::summary, summary), haste);
  saved_rounds_ = search_.rounds();
}

}  // namespace lockcheck::states
