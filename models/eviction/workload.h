// The backends that exercise an eviction protocol, and what turns a protocol into a model.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "buffers/buffer_manager.h"
#include "eviction/renumbering.h"

namespace pg {

// What a protocol adds to the parameters and paths that all of them have.
struct EvictionProtocol {
  std::string name{};
  std::string summary{};
  std::vector<Parameter> parameters{};
  std::vector<Term> paths{};
  bool can_stash = false;
  Alike alike = Alike::nothing;
};

using MakeManager = const BufferManager& (*)(const Server& server);

ModelDefinition eviction_model(EvictionProtocol protocol, MakeManager make);

// `Manager` derives from BufferManager, and is made as Manager(server, params).
template <class Manager>
ModelDefinition eviction_model(EvictionProtocol protocol) {
  return eviction_model(std::move(protocol), [](const Server& server) -> const BufferManager& {
    return server.setup().make<Manager>(server, server.setup().params());
  });
}

}  // namespace pg
