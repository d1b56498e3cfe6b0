#include "processors/lookahead.h"

#include <algorithm>
#include <set>

namespace lockcheck::processors {
namespace {

// Operations on one of these keep their order.
bool have_one_subject(const Op& op, Position position, const Node& node) {
  if (op.accesses()) return node.op.accesses() && node.op.location == op.location;
  return op.kind == OpKind::choose && node.op.kind == op.kind && node.position == position;
}

bool have_one_subject(const Node& one, const Node& other) {
  return have_one_subject(one.op, one.position, other);
}

// But for the value that a compare-exchange expects.
bool are_alike(Op one, const Op& other) {
  if (one.kind == OpKind::compare_exchange) one.operand = other.operand;
  return one == other;
}

bool may_write(const Op& op) { return op.accesses() && op.kind != OpKind::load; }

bool is_release(const Op& op) { return may_write(op) && releases(op.order); }

}  // namespace

bool Made::is_of(const Node& node) const { return have_one_subject(op, position, node); }

std::vector<Made>::iterator first_of(const Node& node, std::vector<Made>& made) {
  return std::ranges::find_if(made, [&](const Made& each) { return each.is_of(node); });
}

std::uint64_t hash_of(const std::vector<Made>& made) {
  std::uint64_t hash = 0;
  for (const Made& each : made) hash = (hash * 1021 + each.op.location) * 1021 + each.result;
  return hash;
}

// To know a view is to know of all that went early into it. That is true of a relaxed access, which
// was made in its own time. It is not true of an acquire that comes later in the program, or of an
// atomic write that went early only so that the thread could read it. A view has only its own
// operations and those of the views before it, so all may be known up to the first that has one
// such.
std::uint8_t views_known_before(const std::vector<Made>& made, const Layout& layout,
                                Reading reading) {
  for (auto each = made.begin(); each != made.end(); ++each) {
    const Op& op = each->op;
    if (each->read_only || !op.accesses()) continue;
    const Storage storage = layout.locations[op.location].storage;
    const bool is_atomic_write =
        may_write(op) && storage != Storage::plain && storage != Storage::guarded;
    const auto reads_it = [&](const Made& later) {
      return later.op.reads() && later.op.location == op.location;
    };
    if (op.order > Order::relaxed ||
        (is_atomic_write && std::any_of(each + 1, made.end(), reads_it)))
      return each->view_ahead;
  }
  return views_ahead_for(reading);
}

Lookahead::Lookahead(const Program& program, Reading reading, bool knows_nothing)
    : layout_(program.layout()),
      reading_(reading),
      edges_(knows_nothing ? 0 : program.node_count()),
      is_watched_(layout_.locations.size()),
      is_written_(layout_.locations.size()),
      leads_to_store_(edges_.size()) {
  std::vector<std::vector<NodeId>> sources(edges_.size());
  for (NodeId id = 0; id < edges_.size(); ++id) {
    const Node& node = program.node(id);
    for (const Edge* edge : node.edges.all()) {
      if (edge->effect.blocked) continue;
      edges_[id].push_back(edge);
      if (passing_of(node.op, reading, layout_) != Passing::never)
        sources[edge->next->id].push_back(id);
    }
    std::ranges::sort(edges_[id], {}, &Edge::result);

    const Op& op = node.op;
    if (!op.accesses()) continue;
    const Storage storage = layout_.locations[op.location].storage;
    // A thread that waits for a lock cannot tell when it was taken. One that tries it can.
    const bool tries = storage == Storage::sync && !op.may_block && acquires(op.order);
    if (op.reads() && (tries || storage == Storage::atomic || storage == Storage::mixed))
      is_watched_[op.location] = true;
    if (may_write(op)) is_written_[op.location] = true;
  }

  std::vector<NodeId> pending;
  for (NodeId id = 0; id < edges_.size(); ++id) {
    if (is_wanted_store(program.node(id).op)) pending.push_back(id);
  }
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (leads_to_store_[id]) continue;
    leads_to_store_[id] = true;
    pending.insert(pending.end(), sources[id].begin(), sources[id].end());
  }
}

std::span<const Edge* const> Lookahead::edges_of(const Node& node) const {
  return node.id < edges_.size() ? edges_[node.id] : std::span<const Edge* const>();
}

bool Lookahead::is_wanted_store(const Op& op) const {
  return may_write(op) && op.order != Order::plain && !releases(op.order) &&
         is_watched_[op.location];
}

// Views keep no old writes of a built-in lock. So to have a later store seen while the lock still
// looks held, that store must pass the release.
bool Lookahead::is_worth_passing(const Op& op) const {
  if (!op.accesses() || !is_watched_[op.location] || !is_written_[op.location]) return false;
  if (layout_.locations[op.location].storage == Storage::sync) return !op.may_block;
  return may_read_late(op, reading_);
}

std::vector<Offer> Lookahead::all_offers(const Node& node, const std::vector<Made>& made) {
  std::vector<Offer> found;
  if (node.id >= edges_.size() || !leads_to_store_[node.id]) return found;
  const auto first_new = static_cast<Number>(places_.size());
  const Number place = place_of(node, made);
  solve(first_new);
  for (const Certain& each : places_[place].future.certain) {
    if (!each.wanted) continue;
    const Op& op = each.offer.node->op;
    const bool needs_no_write =
        op.reads() && is_release(op) && each.helps != Help::by_what_it_writes;
    if (!needs_no_write || each.offer.read_only) {
      found.push_back(each.offer);
      continue;
    }
    if (each.helps == Help::when_it_writes) found.emplace_back(each.offer).read_only = true;
    if (op.kind == OpKind::compare_exchange) found.emplace_back(each.offer).only_if_it_fails = true;
  }
  return found;
}

// A helper helps no store that comes before it. Two helpers that can go in the order of the program
// need not also go in the other.
std::vector<Offer> Lookahead::offers(const Node& node, const std::vector<Made>& made) {
  std::vector<Offer> found = all_offers(node, made);
  if (made.empty() || !made.back().only_helps) return found;
  const std::vector<Offer> before = all_offers(node, {made.begin(), made.end() - 1});
  std::erase_if(found, [&](const Offer& offer) {
    if (offer.follows_helper) return false;
    return offer.is_store || std::ranges::any_of(before, [&](const Offer& each) {
             return have_one_subject(*each.node, *offer.node) && each.node->op == offer.node->op &&
                    each.read_only == offer.read_only &&
                    each.may_pass_release == offer.may_pass_release &&
                    each.only_if_it_fails == offer.only_if_it_fails;
           });
  });
  return found;
}

std::vector<const Edge*> Lookahead::way_to(const Node& node, const std::vector<Made>& made,
                                           const Offer& offer) {
  std::vector<const Edge*> way;
  for (const Place* at = &places_[place_of(node, made)]; at->own || at->node != offer.node;) {
    const auto certain = std::ranges::find(at->future.certain, offer.node,
                                           [](const Certain& each) { return each.offer.node; });
    const auto [edge, next] = at->ways.at(certain->by);
    way.push_back(edge);
    at = &places_[next];
  }
  return way;
}

Lookahead::Number Lookahead::place_of(const Node& node, const std::vector<Made>& made) {
  const std::uint64_t hash = hash_of(made) * 1021 + node.id;
  for (auto [at, end] = numbers_.equal_range(hash); at != end; ++at) {
    const Place& place = places_[at->second];
    if (place.node == &node && place.made == made) return at->second;
  }
  places_.push_back({&node, made});
  return numbers_.emplace(hash, places_.size() - 1)->second;
}

void Lookahead::add_ways(Number number) {
  Place& place = places_[number];
  const Node& node = *place.node;
  std::vector<Made> rest = place.made;
  const auto own = first_of(node, rest);
  if (own != rest.end()) {
    place.own = *own;
    rest.erase(own);
  }
  if (passing_of(node.op, reading_, layout_) == Passing::never) return;
  const bool only_if_it_fails = emitted(node.op, reading_, layout_).probe.has_value();
  for (const Edge* edge : edges_of(node)) {
    if (place.own && edge->result != place.own->result) continue;
    if (only_if_it_fails && node.op.writes_after(edge->result)) continue;
    // An execution can do without a turn of a spin that changes nothing.
    if (place.own && node.op.kind == OpKind::load && edge->next == &node) continue;
    const Number next = place_of(*edge->next, rest);
    place.ways.emplace_back(edge, next);
    places_[next].sources.push_back(number);
  }
}

// The least solution, so that a way which can go round for ever is certain of nothing beyond.
void Lookahead::solve(Number first) {
  for (Number at = first; at < places_.size(); ++at) add_ways(at);
  const auto summary = [](const Future& future) {
    std::vector<Certain> all = future.certain;
    for (Certain& each : all) each.by = 0;
    return std::pair(all, future.open);
  };
  for (const bool finds_wanted : {false, true}) {
    std::set<Number, std::greater<>> pending;
    for (Number at = first; at < places_.size(); ++at) pending.insert(at);
    while (!pending.empty()) {
      Place& place = places_[pending.extract(pending.begin()).value()];
      Future future = future_of(place, finds_wanted);
      if (const Op& op = place.node->op; reading_ == Reading::power && is_release(op)) {
        for (Certain& each : future.certain) each.stops_here = true;
      }
      if (summary(future) != summary(place.future))
        pending.insert(place.sources.begin(), place.sources.end());
      place.future = std::move(future);
    }
  }
}

bool Lookahead::write_alike(const Node& one, const Node& other) const {
  return one.op == other.op && std::ranges::all_of(edges_of(one), [&](const Edge* edge) {
           const auto theirs = std::ranges::find(edges_of(other), edge->result, &Edge::result);
           return theirs == edges_of(other).end() ||
                  (*theirs)->effect.written == edge->effect.written;
         });
}

bool Lookahead::may_forward_early(const Node& node) const {
  const std::span<const Edge* const> edges = edges_of(node);
  return node.op.kind == OpKind::update && may_read_late(node.op, reading_) &&
         std::ranges::all_of(edges, [&](const Edge* each) {
           return each->effect.written == edges.front()->effect.written;
         });
}

// A compare-exchange that is passed may yet turn out to write nothing, and then it is no release.
bool Lookahead::is_sure_release(const Edge& edge) const {
  const Op& op = edge.from->op;
  return is_release(op) && op.writes_after(edge.result) &&
         (op.kind != OpKind::compare_exchange ||
          passing_of(op, reading_, layout_) != Passing::free);
}

// On Arm, a release is before each later acquire, and so before all that follows that.
bool Lookahead::must_follow(const Edge& edge, const Offer& later) const {
  return later.follows_acquire && is_sure_release(edge);
}

// On POWER a release begins with a barrier, so nothing gets further than it. But a later store may
// pass the release itself, also across an acquire. The weakest reading stops what both would.
bool Lookahead::may_pass(const Edge& edge, const Certain& later) const {
  const bool is_arm = reading_ == Reading::arm || reading_ == Reading::arm_llsc;
  return !later.stops_here && !(is_arm && must_follow(edge, later.offer));
}

// What is certain whichever way the place's operation goes.
Lookahead::Future Lookahead::common_future(const Place& place) const {
  Future common{.certain = {}, .open = true};
  for (Number way = 0; way < place.ways.size(); ++way) {
    const Future& next = places_[place.ways[way].second].future;
    common.open &= next.open;
    for (Certain each : next.certain) {
      bool is_certain = may_pass(*place.ways[way].first, each);
      each.stops_here = must_follow(*place.ways[way].first, each.offer);
      each.wanted = each.is_wanted_earlier();
      for (Number rival = 0; rival < place.ways.size() && is_certain; ++rival) {
        const Future& other = places_[place.ways[rival].second].future;
        const Node& node = *each.offer.node;
        const auto twin = std::ranges::find_if(other.certain, [&](const Certain& theirs) {
          return have_one_subject(node, *theirs.offer.node);
        });
        if (twin == other.certain.end()) {
          is_certain = other.open;
          continue;
        }
        is_certain = rival >= way && are_alike(twin->offer.node->op, node.op) &&
                     twin->writes_passed == each.writes_passed &&
                     may_pass(*place.ways[rival].first, *twin);
        each.stops_here |= must_follow(*place.ways[rival].first, twin->offer);
        each.offer.read_only |= twin->offer.read_only || !write_alike(node, *twin->offer.node);
        each.offer.views_known = std::min(each.offer.views_known, twin->offer.views_known);
        each.offer.follows_acquire &= twin->offer.follows_acquire;
        each.offer.is_read_back |= twin->offer.is_read_back;
        each.offer.follows_helper |= twin->offer.follows_helper;
        each.offer.may_pass_release |= twin->offer.may_pass_release;
        each.wanted |= twin->is_wanted_earlier();
        each.reaches_out |= twin->reaches_out;
        each.feeds_a_read |= twin->feeds_a_read;
        each.is_overwritten |= twin->is_overwritten;
        each.helps = std::max(each.helps, twin->helps);
      }
      each.by = way;
      if (is_certain) common.certain.push_back(each);
    }
  }
  return common;
}

Lookahead::Future Lookahead::future_of(const Place& place, bool finds_wanted) {
  const Node& node = *place.node;
  const Op& op = node.op;
  const Passing passing = passing_of(op, reading_, layout_);
  if (passing == Passing::never) return {.certain = {}, .open = op.kind == OpKind::fail};
  if (place.own && !are_alike(place.own->op, op)) return {};
  Future future = common_future(place);
  const bool always_releases =
      std::ranges::all_of(place.ways, [&](const auto& way) { return is_sure_release(*way.first); });

  for (Certain& each : future.certain) {
    each.is_useless_earlier = always_releases && !each.offer.may_pass_release;
    each.offer.follows_acquire |= always_acquires(op);
    each.offer.may_pass_release &= !always_acquires(op);
  }
  if (place.own && !place.own->read_only) return future;

  const bool is_passed = passing == Passing::free || place.own;
  std::erase_if(future.certain, [&](const Certain& each) {
    return !is_passed || have_one_subject(node, *each.offer.node);
  });
  future.open &= is_passed;

  // A compiler cannot make a store that the program does not, so it must branch round one.
  if (may_write(op) && op.order != Order::plain &&
      layout_.locations[op.location].storage != Storage::ghost) {
    for (Certain& each : future.certain) {
      each.writes_passed =
          lists_.try_emplace({op.location, each.writes_passed}, lists_.size() + 1).first->second;
    }
  }
  if (place.own || !have_one_subject(node, node)) return future;

  Certain own{{.node = &node,
               .views_known = views_known_before(place.made, layout_, reading_),
               .follows_acquire = always_acquires(op),
               .is_store = is_wanted_store(op),
               .follows_helper = std::ranges::none_of(place.made, &Made::only_helps)}};
  if (finds_wanted) find_whether_wanted(place, future, own);
  future.certain.insert(future.certain.begin(), own);
  return future;
}

// `own` is the place's operation, and `future` what is certain without it.
void Lookahead::find_whether_wanted(const Place& place, const Future& future, Certain& own) const {
  const Node& node = *place.node;
  const Op& op = node.op;
  const auto is_held_back = [&](const Certain& later) {
    return later.wanted && std::ranges::none_of(future.certain, [&](const Certain& each) {
             return have_one_subject(*each.offer.node, *later.offer.node) &&
                    each.offer.read_only == later.offer.read_only;
           });
  };
  own.wanted = own.offer.is_store;
  own.offer.may_pass_release = own.wanted && !always_acquires(op);
  for (const auto& [edge, next] : place.ways) {
    for (const Certain& later : places_[next].future.certain) {
      // What must follow a release passes nothing before that, whether the release goes early or
      // not.
      if (!is_held_back(later) || !may_pass(*edge, later) || !later.is_wanted_earlier() ||
          (is_sure_release(*edge) && !later.offer.may_pass_release))
        continue;
      const Op& later_op = later.offer.node->op;
      const bool is_on_own_subject = have_one_subject(node, *later.offer.node);
      own.wanted = true;
      own.offer.may_pass_release |= later.offer.may_pass_release && !always_acquires(op);
      own.reaches_out |= !is_on_own_subject || later.reaches_out;
      // No write passes a read of its own location, so forwarding helps only another's.
      const bool is_forwarded = is_on_own_subject && later.reaches_out;
      if (is_forwarded) {
        own.feeds_a_read |= later.feeds_a_read || (op.kind == OpKind::store && later_op.reads());
        own.is_overwritten |= later.feeds_a_read;
        own.offer.is_read_back |= later.feeds_a_read && op.reads() && op.order != Order::plain;
      }
      own.offer.is_read_back |= later.is_overwritten && may_read_late(op, reading_);
      if (!op.writes_after(edge->result)) continue;
      own.offer.is_read_back |= later_op.reads() && is_forwarded && may_forward_early(node);
      own.helps =
          std::max(own.helps, is_on_own_subject ? Help::by_what_it_writes : Help::when_it_writes);
    }
  }
}

}  // namespace lockcheck::processors
