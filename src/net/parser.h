#pragma once

#include <functional>
#include <limits>
#include <string_view>

#include <boost/beast/http/basic_parser.hpp>

#include "net/head.h"
#include "net/stream.h"

namespace weft::net {

namespace http = boost::beast::http;

/// Parses one message out of what a stream has buffered, straight into Weft's types. Running out of bytes is no
/// error: is_header_done() and is_done() tell how far it got.
template <bool kIsRequest>
class Parser final : public http::basic_parser<kIsRequest> {
 public:
  using Sink = std::function<void(std::string_view)>;

  Parser() {
    this->header_limit(kMaxHeadBytes);
    this->body_limit(std::numeric_limits<uint64_t>::max());
  }

  Head& head() { return head_; }

  ErrorCode TakeHead(Stream& stream) {
    const size_t before = stream.buffered().size();
    const ErrorCode error = Step(stream);
    if (error && error != http::error::need_more) return error;
    // Beast's own limit starts afresh with each piece.
    head_bytes_ += before - stream.buffered().size();
    const size_t unparsed = this->is_header_done() ? 0 : stream.buffered().size();
    return head_bytes_ + unparsed > kMaxHeadBytes ? http::error::header_limit : ErrorCode();
  }

  /// What `sink` throws passes through, and leaves the parser unfit for more.
  ErrorCode TakeBody(Stream& stream, const Sink& sink) {
    sink_ = &sink;
    ErrorCode error;
    while (!error && !this->is_done() && !stream.buffered().empty()) error = Step(stream);
    if (error != http::error::need_more) return error;
    // Beast would wait for the end of a chunk's size line, or of the trailers, without bound.
    return stream.buffered().size() > kMaxHeadBytes ? http::error::bad_chunk : ErrorCode();
  }

 private:
  using Text = boost::beast::string_view;

  ErrorCode Step(Stream& stream) {
    ErrorCode error;
    stream.Consume(this->put(asio::const_buffer(stream.buffered().data(), stream.buffered().size()), error));
    return error;
  }

  void on_request_impl(http::verb, Text method, Text target, int version, ErrorCode&) override {
    head_.method = method;
    head_.target = target;
    head_.http11 = version >= 11;
    head_.fields.reserve(8);
  }
  void on_response_impl(int status, Text, int, ErrorCode&) override { head_.status = status; }
  void on_field_impl(http::field field, Text name, Text value, ErrorCode& error) override {
    if (this->is_header_done()) return;  // A trailer.
    // Such a body has no known end, and must not be taken for the next request.
    if (kIsRequest && field == http::field::transfer_encoding && !this->chunked()) {
      error = http::error::bad_transfer_encoding;
    }
    head_.fields.emplace_back(name, value);
  }
  size_t on_body_impl(Text bytes, ErrorCode&) override {
    (*sink_)(bytes);
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t, Text bytes, ErrorCode& error) override { return on_body_impl(bytes, error); }
  void on_header_impl(ErrorCode&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, ErrorCode&) override {}
  void on_chunk_header_impl(uint64_t, Text, ErrorCode&) override {}
  void on_finish_impl(ErrorCode&) override {}

  Head head_;
  size_t head_bytes_ = 0;
  const Sink* sink_ = nullptr;
};

using RequestParser = Parser<true>;
using ResponseParser = Parser<false>;

}  // namespace weft::net
