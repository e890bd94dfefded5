#pragma once

#include <functional>
#include <memory>
#include <string>

#include "net/stream.h"
#include "weft/base/files.h"
#include "weft/base/workers.h"

// Bodies that are sent a piece at a time, so that their size costs no memory.
namespace weft::net {

/// What a send ends with when the fault lies with its source and not with the peer. It has closed the stream.
inline const ErrorCode kSourceFailed = make_error_code(boost::system::errc::io_error);

/// Throws unless `file` is a regular one.
int64_t SizeOfFile(const Descriptor& file, const std::string& what);

/// Sends `head`, then the first `size` bytes of `file`.
void SendFile(std::shared_ptr<Stream> stream, std::string head, Descriptor file, int64_t size, Stream::Done done);

/// Sends `head`, then what `next` yields on `workers`, which must last until the stream is closed.
void SendPieces(std::shared_ptr<Stream> stream, std::string head, std::function<std::string()> next, bool chunked,
                Workers& workers, Stream::Done done);

}  // namespace weft::net
