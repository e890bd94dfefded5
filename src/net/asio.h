#pragma once

#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <utility>

#include <boost/asio/basic_stream_socket.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include "weft/net/loop.h"

namespace weft::net {

namespace asio = boost::asio;

using ErrorCode = boost::system::error_code;
using Executor = asio::io_context::executor_type;

/// TCP or local. Naming the executor spares each operation a type-erased one.
using Socket = asio::basic_stream_socket<asio::generic::stream_protocol, Executor>;

struct Loop::Impl {
  void Post(std::function<void()> task);
  void PostBehind(std::function<void()> task);
  void WorkOnBacklog();
  bool OnThisThread() { return io.get_executor().running_in_this_thread(); }

  // Told that it has one thread, Asio would let tasks from other threads overtake those posted on that one.
  asio::io_context io;
  asio::executor_work_guard<Executor> busy{io.get_executor()};
  std::list<asio::signal_set> signals;

  std::mutex mutex;
  std::deque<std::function<void()>> backlog;
  bool backlog_posted = false;
};

}  // namespace weft::net
