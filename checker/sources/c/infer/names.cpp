#include "sources/c/infer/names.h"

#include <fmt/core.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/GlobalVariable.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace lockcheck::c {
namespace {

namespace dwarf = llvm::dwarf;
using Type = const llvm::DIType*;

constexpr int kMostPointersFollowed = 3;
constexpr std::uint64_t kMostElementsFollowed = 256;

// Without its typedefs and qualifiers. Null for void.
Type bare(Type type) {
  for (;;) {
    const auto* derived = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type);
    if (derived == nullptr || derived->getTag() == dwarf::DW_TAG_pointer_type) return type;
    type = derived->getBaseType();
  }
}

std::uint64_t size_of(Type type) { return type != nullptr ? type->getSizeInBits() / 8 : 0; }
bool is(Type type, unsigned tag) { return type != nullptr && type->getTag() == tag; }

Type pointee_of(Type type) {
  if (!is(type, dwarf::DW_TAG_pointer_type)) return nullptr;
  return bare(llvm::cast<llvm::DIDerivedType>(type)->getBaseType());
}

std::vector<const llvm::DIDerivedType*> members_of(Type type) {
  std::vector<const llvm::DIDerivedType*> members;
  if (!is(type, dwarf::DW_TAG_structure_type) && !is(type, dwarf::DW_TAG_union_type))
    return members;
  for (const llvm::DINode* each : llvm::cast<llvm::DICompositeType>(type)->getElements()) {
    if (const auto* member = llvm::dyn_cast<llvm::DIDerivedType>(each)) members.push_back(member);
  }
  return members;
}

// Each compiled file has its own copy of a type.
bool same(Type one, Type other) {
  return one != nullptr && other != nullptr && one->getName() == other->getName() &&
         one->getLine() == other->getLine() && size_of(one) == size_of(other);
}

std::string with_member(const std::string& whole, llvm::StringRef member) {
  if (whole.starts_with('*')) return fmt::format("{}->{}", whole.substr(1), member.str());
  return fmt::format("{}.{}", whole, member.str());
}

Type type_of_variable(const Symbol& symbol) {
  llvm::SmallVector<llvm::DIGlobalVariableExpression*, 1> found;
  if (const auto* variable = llvm::dyn_cast_or_null<llvm::GlobalVariable>(symbol.definition))
    variable->getDebugInfo(found);
  return found.empty() ? nullptr : bare(found.front()->getVariable()->getType());
}

}  // namespace

Names::Names(const World& world) : world_(world) {
  // Of two pointers to one place, the one that is reached sooner names it.
  using Candidates = std::map<std::tuple<Address, std::size_t, std::string>, Type>;
  Candidates candidates;
  const auto consider = [&](const std::string& name, Type type, Address holder) {
    const Address target = world.image.lookup(holder);
    if (size_of(pointee_of(type)) > 0 && (object_of(target) ^ kSharedBit) < world.shared.size())
      candidates[{target, name.size(), name}] = pointee_of(type);
  };
  const auto consider_all = [&](const auto& again, const std::string& name, Type type,
                                Address at) -> void {
    consider(name, type, at);
    for (const llvm::DIDerivedType* member : members_of(type)) {
      again(again, with_member(name, member->getName()), bare(member),
            at + member->getOffsetInBits() / 8);
    }
  };
  std::set<ObjectId> variables;
  for (const auto& [address, value] : world.image) {
    if (is_symbol(object_of(address))) variables.insert(object_of(address));
  }
  for (const ObjectId each : variables) {
    const Symbol& symbol = *world.linker.find(each);
    consider_all(consider_all, symbol.name, type_of_variable(symbol), start_of(each));
  }
  for (int depth = 0; depth < kMostPointersFollowed; ++depth) {
    std::vector<Address> structs;
    for (const auto& [key, type] : std::exchange(candidates, {})) {
      const auto& [address, length, name] = key;
      if (add_root(address, {name, type}) && !members_of(type).empty()) structs.push_back(address);
    }
    for (const Address start : structs) {
      const Type type = roots_.at(start).type;
      const Address end =
          std::min(end_of_root(start), start + kMostElementsFollowed * size_of(type));
      for (Address at = start; at == start || at + size_of(type) <= end; at += size_of(type)) {
        const Step element = path_to(at).front();
        if (element.offset == 0) consider_all(consider_all, element.name, type, at);
      }
    }
  }
}

// Not if it only points to a part of what is known already. Nothing says where an array ends, so a
// pointer to scalars, or one with a plural name, is taken to begin the next.
bool Names::add_root(Address address, const Root& root) {
  const std::vector<Step> path = path_to(address);
  const bool may_be_past_end =
      !path.empty() && path.front().name.ends_with(']') && !path.front().name.ends_with("[0]");
  const bool begins_array =
      may_be_past_end && (members_of(root.type).empty() || root.pointer.ends_with('s'));
  const bool is_part = !begins_array && std::ranges::any_of(path, [&](const Step& step) {
    return step.offset == 0 && same(step.type, root.type);
  });
  return !is_part && roots_.emplace(address, root).second;
}

Address Names::end_of_root(Address start) const {
  const auto next = roots_.upper_bound(start);
  return next != roots_.end() && object_of(next->first) == object_of(start)
             ? next->first
             : start_of(object_of(start)) + world_.shared[index_of(object_of(start))].size;
}

std::vector<Names::Step> Names::path_to(Address address) const {
  const auto next = roots_.upper_bound(address);
  if (next == roots_.begin() || object_of(std::prev(next)->first) != object_of(address)) return {};
  const auto& [start, root] = *std::prev(next);
  const Address end = end_of_root(start);
  const std::uint64_t size = size_of(root.type);
  const auto members = members_of(root.type);
  const bool is_open_ended = !members.empty() && size_of(bare(members.back())) == 0;
  const std::uint64_t index = is_open_ended ? 0 : (address - start) / size;
  const bool is_array = index > 0 || (!is_open_ended && end - start >= 2 * size);

  std::vector<Step> path = {
      {is_array ? fmt::format("{}[{}]", root.pointer, index) : "*" + root.pointer, root.type,
       address - start - index * size}};
  for (;;) {
    const auto [name, type, offset] = path.back();
    if (is(type, dwarf::DW_TAG_array_type)) {
      const Type element = bare(llvm::cast<llvm::DICompositeType>(type)->getBaseType());
      if (size_of(element) == 0) return path;
      path.push_back({fmt::format("{}[{}]", name, offset / size_of(element)), element,
                      offset % size_of(element)});
      continue;
    }
    const auto inner = members_of(type);
    const auto member =
        std::ranges::find_if(inner, [offset = offset](const llvm::DIDerivedType* each) {
          const std::uint64_t begins = each->getOffsetInBits() / 8;
          return offset >= begins &&
                 (offset < begins + size_of(bare(each)) || size_of(bare(each)) == 0);
        });
    if (member == inner.end()) return path;
    // The padding union round a struct, and the struct round an atomic's value, say nothing.
    const bool is_silent = (*member)->getName().empty() || inner.size() == 1 ||
                           (is(type, dwarf::DW_TAG_union_type) && member == inner.begin());
    path.push_back(
        {is_silent && !name.starts_with('*') ? name : with_member(name, (*member)->getName()),
         bare(*member), offset - (*member)->getOffsetInBits() / 8});
  }
}

Names::Named Names::at(Address address, std::uint64_t size) const {
  const auto with_offset = [](const std::string& name, std::uint64_t offset) {
    return offset == 0 ? name : fmt::format("{}+{}", name, offset);
  };
  const std::vector<Step> path = path_to(address);
  if (const auto* given = world_.names.find(address)) {
    const std::uint64_t offset = address - given->start;
    const auto named = std::ranges::find(path.rbegin(), path.rend(), offset, &Step::offset);
    if (offset == 0 || named == path.rend() || !path.back().name.starts_with(named->name) ||
        path.back().offset != 0 || size_of(path.back().type) != size)
      return {with_offset(given->value, offset)};
    return {given->value + path.back().name.substr(named->name.size()), path.back().type};
  }
  if (path.empty())
    return {with_offset(world_.shared[index_of(object_of(address))].name, offset_of(address))};
  const auto whole = std::ranges::find_if(
      path, [&](const Step& step) { return step.offset == 0 && size_of(step.type) <= size; });
  if (whole == path.end()) return {with_offset(path.back().name, path.back().offset)};
  const bool is_one_value = size_of(path.back().type) == size;
  return {is_one_value ? path.back().name : whole->name, is_one_value ? path.back().type : nullptr};
}

std::string Names::of_lock(Address address) const {
  const std::vector<Step> path = path_to(address);
  if (path.size() < 2 || world_.names.find(address) != nullptr) return at(address, 1).name;
  const Step& round = path[path.size() - 2];
  constexpr std::uint64_t kLargestLock = 32;
  const bool is_the_lock = round.offset == 0 && size_of(round.type) <= kLargestLock &&
                           round.type->getName().contains_insensitive("lock");
  if (!is_the_lock) return at(address, 1).name;
  return round.name.substr(round.name.starts_with('*') ? 1 : 0);
}

std::string Names::show(Type type, Value value) const {
  const ObjectId object = object_of(value);
  if ((object ^ kSharedBit) < world_.shared.size()) {
    const std::string name = at(value, std::max<std::uint64_t>(size_of(pointee_of(type)), 1)).name;
    return name.starts_with('*') ? name.substr(1) : "&" + name;
  }
  if (is(type, dwarf::DW_TAG_pointer_type)) {
    if (const Symbol* symbol = is_symbol(object) ? world_.linker.find(object) : nullptr)
      return "&" + symbol->name;
    return value == 0 ? "NULL" : "a private address";
  }
  if (size_of(type) == 0) return std::to_string(value);
  const std::int64_t number =
      llvm::SignExtend64(value, std::min<unsigned>(type->getSizeInBits(), 64));
  if (is(type, dwarf::DW_TAG_enumeration_type)) {
    for (const llvm::DINode* each : llvm::cast<llvm::DICompositeType>(type)->getElements()) {
      const auto& named = *llvm::cast<llvm::DIEnumerator>(each);
      if (named.getValue().getSExtValue() == number) return named.getName().str();
    }
  } else if (const auto* basic = llvm::dyn_cast<llvm::DIBasicType>(type)) {
    if (basic->getEncoding() == dwarf::DW_ATE_boolean && value <= 1)
      return value != 0 ? "true" : "false";
    if (basic->getEncoding() == dwarf::DW_ATE_signed) return std::to_string(number);
  }
  return std::to_string(value);
}

std::vector<std::string> Names::arguments_of(const Function& function,
                                             std::span<const Value> values) const {
  if (function.debug_info == nullptr) return {};
  const llvm::DITypeRefArray types = function.debug_info->getType()->getTypeArray();
  // A struct that is passed or returned whole takes some other number of registers.
  if (types.size() != function.signature.size() + 1) return {"..."};
  std::vector<std::string> shown;
  for (std::size_t at = 0; at < function.signature.size(); ++at) {
    const Type type = bare(types[at + 1]);
    const bool is_private_pointer = is(type, dwarf::DW_TAG_pointer_type) && values[at] != 0 &&
                                    !is_shared(object_of(values[at]));
    const std::string text =
        is_private_pointer || !members_of(type).empty() ? "..." : show(type, values[at]);
    if (text != "..." || shown.empty() || shown.back() != text) shown.push_back(text);
  }
  return shown;
}

}  // namespace lockcheck::c
