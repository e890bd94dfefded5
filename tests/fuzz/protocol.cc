// The input is read as a message and as a runner's spool.
#include <sys/mman.h>

#include "fuzz/fuzz.h"
#include "runner/outbox.h"
#include "weft/protocol/messages.h"

namespace weft::fuzz {
namespace {

void PassMessage(std::string_view input) {
  protocol::Message message;
  MayRefuse([&] { message = protocol::Decode(input); });
  const std::string encoded = protocol::Encode(message);
  Require(protocol::Encode(protocol::Decode(encoded)) == encoded, "a message survives encoding");
}

std::vector<std::string> Unsent(runner::Outbox& outbox) {
  std::vector<std::string> reports;
  while (auto report = outbox.Next()) reports.push_back(std::move(*report));
  return reports;
}

void TakeUpSpool(std::string_view input) {
  const Descriptor memory(memfd_create("spool", 0));
  const Path spool = fmt::format("/proc/self/fd/{}", memory.get());
  WriteAll(memory.get(), input, spool);
  runner::Outbox first(spool);
  first.Add(1, "later", true);
  first.Spool();
  runner::Outbox second(spool);
  const std::vector<std::string> reports = Unsent(first);
  Require(Unsent(second) == reports, "a damaged spool can be added to");
  second.Acknowledge(std::ssize(reports));
  Require(second.creditor().empty() && std::filesystem::is_empty(spool), "acknowledging empties the spool");
}

}  // namespace

void Try(std::string_view input) {
  PassMessage(input);
  TakeUpSpool(input);
}

}  // namespace weft::fuzz
