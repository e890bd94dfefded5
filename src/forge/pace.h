#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "weft/net/client.h"

namespace weft::forge {

// When one account may next call its forge. Thread-safe.
class Pace {
 public:
  // GitHub takes a write each second, and 500 in an hour. Any forge may ask for a pause.
  explicit Pace(bool rationed) : rationed_(rationed) {}

  Time ReadAt() const;

  // A detail leaves a part of the hour's writes for comments and verdicts.
  Time WriteAt(bool detail = false) const;
  bool IsScarce() const;

  // Takes the next turn to write, and returns when that is.
  Time Reserve();

  // True if the reply is a refusal for the rate's sake.
  bool Heed(const net::Reply& reply);

 private:
  Time NextWrite(size_t allowed) const;

  const bool rationed_;
  mutable std::mutex mutex_;
  Time closed_until_;
  int refusals_ = 0;
  std::deque<Time> writes_;  // the latest
};

// The repositories that share an account share its pace.
class Paces {
 public:
  std::shared_ptr<Pace> Of(const std::string& account, bool rationed);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Pace>> paces_;
};

}  // namespace weft::forge
