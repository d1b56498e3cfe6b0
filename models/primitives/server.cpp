#include "primitives/server.h"

#include "primitives/server_choices.h"

namespace pg {

Parameter primitives_parameter(Primitives fallback) {
  Parameter parameter = kPrimitivesChoice;
  parameter.fallback = kPrimitivesChoice.word_for(fallback);
  return parameter;
}

Parameter barriers_parameter() {
  return kBarriersChoice.parameter().on_processors("promised", "compiled");
}

Parameter wide_atomics_parameter() { return kWideAtomicsChoice; }

Parameter narrow_atomics_parameter() { return kNarrowAtomicsChoice; }

Options Options::from(const Parameters& params) {
  Options options;
  const auto read = [&](auto& field, const auto& declared) {
    if (params.find(declared.name()) != nullptr) field = params.choice(declared);
  };
  read(options.primitives, kPrimitivesChoice);
  read(options.barriers, kBarriersChoice);
  read(options.wide_atomics, kWideAtomicsChoice);
  read(options.narrow_atomics, kNarrowAtomicsChoice);
  return options;
}

void refuse_abstract_variant(bool asked, const char* primitive) {
  if (!asked) return;
  throw ParameterError("primitives", text("only the real ", primitive, " has this variant"));
}

Server::Server(Setup& setup, int processes, const Options& options)
    : setup_(&setup), processes_(processes), options_(options) {}

void Server::expect_at_most(int most, const char* what) const {
  if (processes_ <= most) return;
  throw ParameterError("primitives",
                       text(what, " serves at most ", most, " processes, not ", processes_));
}

}  // namespace pg
