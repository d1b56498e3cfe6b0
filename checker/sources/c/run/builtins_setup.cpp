// What only set-up may call.
#include <fmt/core.h>

#include <algorithm>

#include "sources/c/run/builtins.h"

namespace lockcheck::c {
namespace {

constexpr Value kLargestShared = 1U << 30U;

}  // namespace

World& Builtins::setting_up() {
  if (!in_.setting_up_) in_.refuse("only set-up may do this");
  return world_;
}

Address Builtins::shared_range(std::size_t size) {
  if (!is_shared(object_of(argument(0)))) in_.refuse("this is not in shared memory");
  in_.expect_valid(argument(0), size, false);
  return argument(0);
}

Builtins::Result Builtins::shared() {
  std::vector<SharedObject>& objects = setting_up().shared;
  if (argument(0) > kLargestShared || objects.size() + 1 == kHeapBit)
    in_.refuse("it allocates too much");
  objects.push_back({formatted(1), static_cast<std::uint32_t>(argument(0))});
  return start_of(kSharedBit | static_cast<ObjectId>(objects.size() - 1));
}

Builtins::Result Builtins::ghost() {
  const Result address = shared();
  world_.shared.back().is_ghost = true;
  return address;
}

Builtins::Result Builtins::processes() {
  std::vector<ProcessImage>& all = setting_up().processes;
  if (in_.owner_ != 0) in_.refuse("only lc_setup may add processes");
  const std::string name = in_.text_at(argument(0));
  const auto group = static_cast<std::uint32_t>(all.size());
  for (int each = 1; each <= integer(1); ++each) {
    all.push_back({integer(1) == 1 ? name : fmt::format("{} {}", name, each), group, argument(2),
                   argument(3)});
    if (all.size() > kMaxThreads)
      in_.refuse(fmt::format("there are over {} processes", kMaxThreads));
    if (std::ranges::count(all, all.back().name, &ProcessImage::name) > 1)
      in_.refuse(fmt::format("two processes are named \"{}\"", all.back().name));
  }
  return 0;
}

Builtins::Result Builtins::when_idle() {
  setting_up().idle_checks.push_back(argument(0));
  return 0;
}

Builtins::Result Builtins::at_end() {
  setting_up().end_checks.push_back(argument(0));
  return 0;
}

Builtins::Result Builtins::use_real() {
  const std::string name = in_.text_at(argument(0));
  if (world_.linker.named(name, true).stand_in == nullptr) in_.refuse(name + " has no stand-in");
  setting_up().real.insert(name);
  return 0;
}

Builtins::Result Builtins::racy() {
  const std::string reason = in_.text_at(argument(3));
  if (reason.empty()) in_.refuse("a field that races needs a reason");
  setting_up().racy.add(shared_range(argument(1)), argument(1),
                        fmt::format("{} races on purpose: {}", in_.text_at(argument(2)), reason));
  return 0;
}

Builtins::Result Builtins::statistic() {
  setting_up().statistics.add(shared_range(argument(1)), argument(1), in_.text_at(argument(2)));
  return 0;
}

Builtins::Result Builtins::assume() {
  std::vector<std::string>& all = setting_up().assumes;
  if (std::string text = formatted(0); std::ranges::count(all, text) == 0)
    all.push_back(std::move(text));
  return 0;
}

Builtins::Result Builtins::refuse() {
  setting_up();
  const std::string name = in_.text_at(argument(0));
  throw ParameterError(name, fmt::format("{} cannot have this value: {}", name, formatted(1)));
}

Builtins::Result Builtins::show_bits() {
  setting_up().bits[shared_range(1)].push_back(
      {in_.text_at(argument(1)), argument(2), argument(3) != 0});
  return 0;
}

Builtins::Result Builtins::name() {
  setting_up().names.add(shared_range(argument(1)), argument(1), formatted(2));
  return 0;
}

}  // namespace lockcheck::c
