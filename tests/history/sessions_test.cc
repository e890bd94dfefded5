#include "site/site.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

class SigningIn : public Site {
 protected:
  std::string CookieFor(const std::string& token) const {
    return std::string(net::FindField(Send({"POST", "/api/v1/session"}, token).headers, "Set-Cookie").value_or(""));
  }

  int Status(const std::string& cookie, const std::string& method, const std::string& route, bool as_page = true,
             const std::string& body = "") const {
    net::Fields headers = {{"Cookie", "other=1; " + cookie.substr(0, cookie.find(';'))}};
    if (as_page) headers.emplace_back("Weft-Page", "1");
    return Send({method, route, headers, body}, "").status;
  }
};

TEST_F(SigningIn, ACookieDoesLessThanItsTokenAndEndsWithIt) {
  StartDaemon();
  Publish(Scripts({":"}));
  const std::string token = NewToken("boss", "admin"), cookie = CookieFor(token);
  EXPECT_THAT(cookie, ::testing::AllOf(HasSubstr("HttpOnly; SameSite=Lax"), Not(HasSubstr(token))));
  EXPECT_EQ(Status("", "GET", "/runs/1"), 401);
  EXPECT_EQ(Status("", "GET", "/assets/app.js"), 200);
  EXPECT_EQ(Send({"GET", "/"}, token).status, 200);
  EXPECT_THAT(std::string(*net::FindField(Send({"GET", "/"}, "").headers, "Content-Security-Policy")),
              HasSubstr("default-src 'none'"));
  EXPECT_EQ(Status(cookie, "GET", "/api/v1/runs", false), 200);
  EXPECT_EQ(Status(cookie, "POST", "/api/v1/runs", false, Scripts({":"})), 403);
  EXPECT_EQ(Status(cookie, "GET", "/api/v1/tokens"), 403);
  EXPECT_EQ(Status(cookie, "POST", "/api/v1/session"), 403);
  EXPECT_EQ(Status(cookie, "POST", "/api/v1/session/tickets"), 403);
  EXPECT_EQ(Status(ReplaceAll(cookie, "a", "b"), "GET", "/api/v1/runs"), 401);
  EXPECT_EQ(CookieFor(Token("runner")), "");

  AddRunner("one");
  SetSecret("S", "hush-hush");
  EXPECT_EQ(Status(cookie, "POST", "/api/v1/runs?repo=o/r", true, Scripts({"test -z '${{ secrets.S }}'"})), 201);
  EXPECT_EQ(Finish(1)["conclusion"], "success");
  StartDaemon();
  EXPECT_EQ(Status(cookie, "GET", "/api/v1/runs"), 200);
  Cli({"token", "revoke", "boss"});
  EXPECT_EQ(Status(cookie, "GET", "/api/v1/runs"), 401);
}

TEST_F(SigningIn, ATicketWorksOnceAndOnlyToSignIn) {
  StartDaemon("", {"--tls"});
  const std::string link(Trim(Cli({"open", "--print"}).out)), ticket = link.substr(link.find("#ticket=") + 8);
  EXPECT_EQ(Send({"GET", "/api/v1/runs"}, ticket).status, 401);
  EXPECT_THAT(CookieFor(ticket), HasSubstr("; Secure"));
  EXPECT_EQ(CookieFor(ticket), "");
  EXPECT_THAT(Cli({"open", "7"}).err, HasSubstr("there is no run 7"));
}

TEST_F(SigningIn, APublicDaemonLetsVisitorsReadAndNoMore) {
  StartDaemon("public_read: true");
  Publish(Scripts({":"}));
  Submit(Scripts({":"}), "repo=o/r");
  for (const char* route : {"/", "/api/v1/runs/1/jobs", "/api/v1/repos/o/r/grid",
                            "/api/v1/repos/o/r/commits/main/triage", "/badges/o/r/ci.yml.svg"})
    EXPECT_EQ(Status("", "GET", route), 200) << route;
  for (const char* route : {"/api/v1/tokens", "/api/v1/repos/o/r/variables", "/api/v1/audit", "/api/v1/job/artifacts"})
    EXPECT_EQ(Status("", "GET", route), 403) << route;
  EXPECT_EQ(Status("", "POST", "/api/v1/runs/1/cancel"), 401);
  EXPECT_EQ(Send({"GET", "/api/v1/runs"}, "wrong").status, 401);
  Shell(checkout, "git branch unfetched");
  EXPECT_EQ(Status("", "GET", "/api/v1/repos/o/r/commits/unfetched/triage"), 404);
}

}  // namespace
}  // namespace weft::testing
