#include "eviction/workload.h"

namespace pg {
namespace {

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

void Request(const BufferManager& pool) {
  const PoolOptions& options = pool.options();
  const bool succeeded = pg_try([&] {
    const Page page = options.herd ? options.buffers : choose(options.live_pages(), "the page");
    const Buffer buffer = pool.ReadBuffer(page);
    forget([&] {
      if (options.writes && maybe("the request changes its page")) pool.ModifyBuffer(buffer);
    });
    pool.ReleaseBuffer(buffer, page);
  });
  if (!succeeded) pool.AbortTransaction();
  progress();
}

// With any number of requests a backend may also leave, or its traffic could hide another's hang.
void Backend(const BufferManager& pool, int requests) {
  loop(0, [&](int served) -> Next<int, void> {
    if (requests > 0 && served == requests) return done();
    idle();
    if (requests == 0 && maybe("the backend exits")) return done();
    Request(pool);
    return again(requests > 0 ? served + 1 : 0);
  });
}

void Dropper(const BufferManager& pool) {
  idle();
  pool.DropRelationBuffers();
}

void set_up(Setup& setup, MakeManager make, Alike alike) {
  const Parameters& params = setup.params();
  const int backends = params.integer("backends");
  const bool drops = params.choice("drop") != "none";
  Options options = Options::from(params);
  options.condition_variable.spurious_wakeups = params.flag("spurious_wakeups");

  const BufferManager& pool = make(setup.make<Server>(setup, backends + (drops ? 1 : 0), options));
  setup.threads("backend", backends,
                [&pool, requests = params.integer("requests")] { Backend(pool, requests); });
  if (drops) {
    setup.thread("dropper", [&pool] { Dropper(pool); });
    setup.assume("InvalidateBuffer's retries do not keep a pin's holder from its lock for ever");
  }
  setup.when_idle([&pool] { pool.CheckIdle(); });
  allow_renumbering(setup, pool.options(), alike);
}

}  // namespace

ModelDefinition eviction_model(EvictionProtocol protocol, MakeManager make) {
  ModelDefinition model{
      .name = std::move(protocol.name),
      .summary = std::move(protocol.summary),
      .parameters = {Parameter::integer("backends", 2, 1, 24, "how many processes ask for pages"),
                     Parameter::integer("requests", 1, 0, 16, "for each backend; 0 is any number")},
      .properties = pool_properties(),
      .paths = pool_paths(),
      .measures = pool_measures(),
      .setup = [make, alike = protocol.alike](Setup& setup) { set_up(setup, make, alike); },
  };
  append(model.parameters, pool_parameters());
  model.parameters.push_back(
      Parameter::flag("spurious_wakeups", false,
                      "a sleep on an abstract condition variable may end for no reason"));
  if (protocol.can_stash) append(model.parameters, stash_parameters());
  append(model.parameters, protocol.parameters);
  append(model.paths, protocol.paths);
  return model;
}

}  // namespace pg
