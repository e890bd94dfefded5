#pragma once

#include <initializer_list>
#include <random>
#include <string>
#include <string_view>

namespace weft::testing {

/// Random choices for property tests. The same seed gives the same choices on every machine.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  size_t Below(size_t bound) { return engine_() % bound; }
  bool OneIn(size_t count) { return Below(count) == 0; }
  std::string Pick(std::initializer_list<const char*> choices) { return choices.begin()[Below(choices.size())]; }

  std::string Text(std::string_view alphabet, size_t length) {
    std::string text(length, ' ');
    for (char& c : text) c = alphabet[Below(alphabet.size())];
    return text;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace weft::testing
