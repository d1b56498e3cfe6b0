#include "eviction/renumbering.h"

#include <numeric>
#include <optional>
#include <utility>

namespace pg {
namespace {

std::vector<int> in_order(int count) {
  std::vector<int> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

bool swap_if_alike(const PoolOptions& options, Page one, Page other, std::vector<int>& pages) {
  const auto stands_out = [&](Page page) {
    return page >= options.live_pages() || (options.herd && page == options.buffers);
  };
  if (stands_out(one) || stands_out(other) || (other - one) % options.freelists != 0) return false;
  std::swap(pages[static_cast<std::size_t>(one)], pages[static_cast<std::size_t>(other)]);
  return true;
}

std::optional<Renumbering> swap_pages(const PoolOptions& options, Page one, Page other) {
  std::vector<int> pages = in_order(options.pages);
  if (!swap_if_alike(options, one, other, pages)) return std::nullopt;
  return Renumbering{{"page", pages}};
}

std::optional<Renumbering> swap_partitions(const PoolOptions& options, int one, int other) {
  std::vector<int> pages = in_order(options.pages);
  for (Page page = one; page < options.pages; page += options.partitions) {
    if (!swap_if_alike(options, page, page + other - one, pages)) return std::nullopt;
  }
  std::vector<int> partitions = in_order(options.partitions);
  std::swap(partitions[static_cast<std::size_t>(one)], partitions[static_cast<std::size_t>(other)]);
  return Renumbering{{"page", pages}, {"partition", partitions}};
}

}  // namespace

void allow_renumbering(Setup& setup, const PoolOptions& options, Alike alike) {
  std::vector<Renumbering> all;
  // A look for a victim goes round the buffers. The clock's hand and a drop begin at the first.
  if (alike >= Alike::buffers && options.buffers > 1 && options.victim == VictimChoice::any &&
      options.drop == Drop::none) {
    std::vector<int> next = in_order(options.buffers);
    for (int& buffer : next) buffer = (buffer + 1) % options.buffers;
    all.push_back({{"buffer", next}});
  }
  for (Page other = 1; other < options.pages; ++other) {
    for (Page one = 0; one < other; ++one) {
      std::optional<Renumbering> swap;
      if (alike >= Alike::pages_of_one_partition && (other - one) % options.partitions == 0) {
        swap = swap_pages(options, one, other);
      } else if (alike == Alike::partitions && other < options.partitions) {
        swap = swap_partitions(options, one, other);
      }
      if (!swap) continue;
      all.push_back(*swap);
      break;
    }
  }
  const bool in_words = options.header.racy_tag && options.header.form != HeaderForm::abstract;
  const Series::Holder tag = in_words ? Series::Holder{".tag.block"} : Series::Holder{".tag", 1};
  setup.allow_renumbering({{"page", options.pages, "the page", {tag, {".contents"}}},
                           {"buffer",
                            options.buffers,
                            "the first buffer to try",
                            {{"table["}, {"firstFreeBuffer"}, {".freeNext"}}},
                           {"partition", options.partitions}},
                          all);
}

}  // namespace pg
