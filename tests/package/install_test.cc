#include "site/site.h"

namespace weft::testing {
namespace {

class Installing : public Desk {
 protected:
  const std::string build = Path(WEFT_PROGRAM).parent_path();
};

TEST_F(Installing, UnderAPrefixKeepsTheSettingsThatAreThere) {
  const std::string install = fmt::format("cmake --install {} --prefix $PWD/opt > /dev/null", build);
  Shell(scratch.path(), install + " && echo 'log_days: 5' > opt/etc/weft/settings.yml && " + install);
  EXPECT_EQ(ReadFile(scratch / "opt/etc/weft/settings.yml"), "log_days: 5\n");
  EXPECT_THAT(ReadFile(scratch / "opt/lib/systemd/system/weft.service"),
              HasSubstr(fmt::format("ExecStart={0}/bin/weft serve --data /var/lib/weft --config {0}/etc/weft/",
                                    (scratch / "opt").string())));
  EXPECT_THAT(Shell(scratch.path(), "zcat opt/share/man/man1/weft.1.gz"),
              HasSubstr(".SS \\&weft bench compare [HEAD]"));
  const auto complete = [&](const std::string& words) {
    return Shell(scratch.path(),
                 fmt::format(R"(PATH=$PWD/opt/bin:$PATH; source opt/share/bash-completion/completions/weft
      COMP_WORDS=(weft {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _weft; echo "${{COMPREPLY[*]}}")",
                             words));
  };
  EXPECT_EQ(complete("si"), "simulate");
  EXPECT_EQ(complete("token ''"), "add list revoke");
  EXPECT_EQ(complete("runner --slots 2 --ep"), "--ephemeral");
  EXPECT_EQ(complete("check ''"), "");
}

TEST_F(Installing, ThePackageNamesItsLibrariesAndGuardsItsToken) {
  Shell(scratch.path(),
        fmt::format("cpack --config {}/CPackConfig.cmake -B . -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd", build));
  EXPECT_THAT(Shell(scratch.path(), "dpkg-deb --field weft_*.deb Depends"),
              ::testing::AllOf(HasSubstr("libgit2"), HasSubstr("libsqlite3-0")));
  const std::string files = Shell(scratch.path(), "dpkg-deb --contents weft_*.deb | awk '{print $1, $2, $6}'");
  for (const char* line : {"-rwxr-xr-x root/root ./usr/bin/weft\n", "-rw------- root/root ./etc/weft/runner.env",
                           "./lib/systemd/system/weft-runner.service"})
    EXPECT_THAT(files, HasSubstr(line));
  EXPECT_THAT(files, Not(HasSubstr("/var")));  // so no removal can take the data
  EXPECT_EQ(Shell(scratch.path(), "dpkg-deb --info weft_*.deb conffiles"),
            Shell(scratch.path(), "dpkg-deb --fsys-tarfile weft_*.deb | tar -t | grep -o '/etc/weft/..*' | sort"));
}

}  // namespace
}  // namespace weft::testing
