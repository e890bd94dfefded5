#include "api/page.h"

#include <algorithm>
#include <map>

#include "weft/base/crypto.h"

// The build bundles src/web into WEFT_PAGE_FOLDER.
#define WEFT_EMBED(name, file)                                                                             \
  asm(".pushsection .rodata\n" #name ": .incbin \"" WEFT_PAGE_FOLDER "/" file "\"\n.byte 0\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char name[];  // NOLINT(bugprone-macro-parentheses)
WEFT_EMBED(weft_page_html, "index.html")
WEFT_EMBED(weft_page_script, "app.js")
WEFT_EMBED(weft_page_style, "app.css")
WEFT_EMBED(weft_page_icon, "icon.svg")

namespace weft::api {
namespace {

struct PageFile {
  PageFile(std::string_view text, const char* media)
      : content(text), type(media), tag('"' + Hex(Sha256(text)).substr(0, 16) + '"') {}

  std::string_view content;
  std::string type;
  std::string tag;
};

const PageFile* PageFileAt(const net::Request& request) {
  static const std::map<std::string, PageFile> kFiles = {{"/", {weft_page_html, "text/html"}},
                                                         {"/assets/app.js", {weft_page_script, "text/javascript"}},
                                                         {"/assets/app.css", {weft_page_style, "text/css"}},
                                                         {"/assets/icon.svg", {weft_page_icon, "image/svg+xml"}}};
  const auto found = kFiles.find(request.path.starts_with("/assets/") ? request.path : "/");
  return found != kFiles.end() ? &found->second : nullptr;
}

}  // namespace

std::optional<net::Response> ServePage(const net::Request& request, bool signed_in) {
  constexpr std::array<std::string_view, 7> kFirstParts = {"", "assets", "runs", "jobs", "repos", "runners", "submit"};
  const std::string_view first = request.segments.empty() ? "" : std::string_view(request.segments[0]);
  if ((request.method != "GET" && request.method != "HEAD") || std::ranges::count(kFirstParts, first) == 0)
    return std::nullopt;
  const PageFile* file = PageFileAt(request);
  if (file == nullptr) return std::nullopt;
  net::Response response{
      .headers = {{"Content-Type", file->type + "; charset=utf-8"},
                  {"Content-Security-Policy",
                   "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
                   "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
                  {"X-Content-Type-Options", "nosniff"},
                  {"Referrer-Policy", "no-referrer"},
                  {"Cache-Control", "no-cache"},
                  {"ETag", file->tag}},
      .body = std::string(file->content)};
  if (!signed_in && first != "assets") {
    response.status = 401;  // a browser still shows it, and it asks for a token
    response.headers.emplace_back("WWW-Authenticate", "Bearer");
  } else if (net::FindField(request.headers, "If-None-Match") == file->tag) {
    response.status = 304;
  }
  return response;
}

}  // namespace weft::api
