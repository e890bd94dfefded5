#include "weft/protocol/messages.h"

#include "weft/base/overloaded.h"
#include "weft/base/text.h"

namespace weft::protocol {
namespace {

// The member that travels as bytes, if the message has one.
template <typename T>
auto* CargoOf(T& message) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Assignment>) {
    return &message.workflow;
  } else if constexpr (std::is_same_v<Plain, Report>) {
    return message.log ? &message.log->frame : nullptr;
  } else if constexpr (std::is_same_v<Plain, Finish>) {
    return CargoOf(message.report);
  } else {
    return static_cast<std::string*>(nullptr);
  }
}

void CheckChunk(const std::optional<model::LogChunk>& chunk) {
  constexpr int64_t kMostLines = int64_t{1} << 48;
  if (!chunk ||
      (chunk->first_line >= 0 && chunk->first_line < kMostLines && chunk->lines > 0 && chunk->lines < kMostLines))
    return;
  throw Error(Error::kInvalid, "a log chunk has impossible line numbers");
}

}  // namespace

std::string Encode(const Message& message) {
  return std::visit(Overloaded{[](std::monostate) { return std::string(); },
                               [](const auto& specific) {
                                 const std::string* cargo = CargoOf(specific);
                                 std::string bytes = fmt::format("{}\n{}\n", specific.kType, DumpJson(specific));
                                 if (cargo != nullptr) bytes += *cargo;
                                 return bytes;
                               }},
                    message);
}

Message Decode(std::string_view bytes) {
  const std::string_view type = TakeLine(bytes);
  const std::string_view fields = TakeLine(bytes);
  Message message;
  using Types = boost::mp11::mp_transform<std::add_pointer_t, boost::mp11::mp_pop_front<Message>>;
  boost::mp11::mp_for_each<Types>([&]<typename T>(T* /*tag*/) {
    if (type != T::kType) return;
    try {
      T& specific = message.emplace<T>(ParseJson(fields).get<T>());
      if (std::string* cargo = CargoOf(specific)) *cargo = bytes;
    } catch (const Json::exception& error) {
      throw Error(Error::kInvalid, "a malformed '{}' message: {}", type, error.what());
    }
  });
  if (const auto* report = std::get_if<Report>(&message)) CheckChunk(report->log);
  if (const auto* finish = std::get_if<Finish>(&message)) CheckChunk(finish->report.log);
  return message;
}

std::string_view TypeOf(std::string_view bytes) { return TakeLine(bytes); }

}  // namespace weft::protocol
