// A workflow's last verdict on a branch, as a picture.
#include "api/routes.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::api {
namespace {

std::string AsXml(std::string_view text) {
  return ReplaceAll(ReplaceAll(ReplaceAll(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

net::Response GetBadge(Call& call) {
  constexpr size_t kLetterWidth = 7, kPadding = 12;
  const Path file = call.captures.at(2);
  if (file.extension() != ".svg")
    throw Error(Error::kNotFound, "a badge is named after its workflow's file, as in ci.yml.svg");
  const auto verdict =
      call.Read().LastVerdictOn(call.BranchOf(call.RepoWithHistory(), call.Text("branch")), file.stem());
  const auto [word, colour] = !verdict ? std::pair<std::string, std::string>("no runs", "#6e7781")
                              : verdict == model::Conclusion::kSuccess
                                  ? std::pair<std::string, std::string>("passing", "#1a7f37")
                                  : std::pair<std::string, std::string>("failing", "#cf222e");
  const std::string label =
      FitWidth(SafeName(call.Text("label").empty() ? file.stem().stem().string() : call.Text("label")), 60);
  const size_t left = DisplayWidth(label) * kLetterWidth + kPadding, right = word.size() * kLetterWidth + kPadding;
  net::Response response = TextReply(
      fmt::format(
          R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="20" role="img"><title>{1}: {2}</title>)"
          R"(<rect width="{0}" height="20" rx="3" fill="#424a53"/><rect x="{3}" width="{4}" height="20" rx="3" fill="{5}"/>)"
          R"(<rect x="{3}" width="4" height="20" fill="{5}"/>)"
          R"(<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">)"
          R"(<text x="{6}" y="14">{1}</text><text x="{7}" y="14">{2}</text></g></svg>)",
          left + right, AsXml(label), word, left, right, colour, left / 2, left + right / 2),
      "image/svg+xml");
  response.headers.insert(response.headers.end(),
                          {{"Cache-Control", "no-cache"}, {"Content-Security-Policy", "default-src 'none'"}});
  return response;
}

}  // namespace

Route BadgeRoute() { return {"GET", "/badges/*/*/*", GetBadge}; }

}  // namespace weft::api
