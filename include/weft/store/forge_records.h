#pragma once

#include <string>
#include <vector>

#include "weft/base/json.h"

/// What the daemon keeps of its dealings with forges.
namespace weft::store {

enum class Tray {
  kEvent,    ///< Its subject is the event's name, and its body the payload.
  kCommand,  ///< A comment that names Weft.
  kReply,    ///< A comment to write.
  kNotice,   ///< A finished run, for the webhook whose id stands in `repo`.
};
constexpr std::array<std::string_view, 4> NamesOf(Tray /*tag*/) { return {"event", "command", "reply", "notice"}; }

/// Something to be dealt with once. Its key is remembered for a while after that, so that a repeat is dropped.
struct Letter {
  int64_t id = 0;
  std::string repo;
  Tray tray = Tray::kEvent;
  std::string key;
  std::string subject;  ///< Except for an event, a pull request's number.
  std::string sha;      ///< The commit that it may start runs of.
  Time created_at = Now();
  bool begun = false;  ///< A reply may have reached the forge.
  bool done = false;
  std::string body;
};
BOOST_DESCRIBE_STRUCT(Letter, (), (id, repo, tray, key, subject, sha, created_at, begun, done, body))

/// Where a ref last pointed; or, under another name, the time up to which something has been looked at.
struct Sighting {
  std::string repo;
  std::string name;
  std::string value;  ///< Empty once a ref is deleted.
  int rewrites = 0;   ///< How often a ref has moved other than forward.
};
BOOST_DESCRIBE_STRUCT(Sighting, (), (repo, name, value, rewrites))

/// Why a pull request's head has not run.
enum class Hold { kNone, kApproval, kConflict };
constexpr std::array<std::string_view, 3> NamesOf(Hold /*tag*/) { return {"none", "approval", "conflict"}; }

struct Pull {
  std::string repo;
  int64_t number = 0;
  bool open = true;
  bool fork = false;
  std::string head_sha;
  std::string head_branch;
  std::string base_branch;
  Time updated_at;  ///< These two are by the forge's clock.
  Time head_since;  ///< It has had this head and base since then, or longer.
  Time seen_at;     ///< When Weft first saw those.
  std::string approved_sha;
  Hold hold = Hold::kNone;
  int64_t comment_id = 0;      ///< Of Weft's report.
  std::string comment_digest;  ///< Of what that says.
  std::string document;        ///< The forge's JSON. Lists leave it out.
};
BOOST_DESCRIBE_STRUCT(Pull, (),
                      (repo, number, open, fork, head_sha, head_branch, base_branch, updated_at, head_since, seen_at,
                       approved_sha, hold, comment_id, comment_digest, document))

/// A pull request as it was when its merge was asked for.
struct MergePart {
  int64_t number = 0;
  std::string sha;
  std::string base_branch;
  std::string original;              ///< In a stack: the author's own commit, which is what lands.
  std::vector<std::string> ignored;  ///< Under `merge -i`: the identities of what blocked it then.
};
BOOST_DESCRIBE_STRUCT(MergePart, (), (number, sha, base_branch, original, ignored))

/// One that has not ended.
struct Merge {
  std::string repo;
  int64_t number = 0;
  int64_t comment_id = 0;  ///< Of the command.
  std::string asked_by;
  Time asked_at;
  std::string forced_for;  ///< The reason of `merge -f`.
  std::string trunk;
  std::vector<MergePart> parts;  ///< The bottom first.
  std::string waiting;           ///< For what.
  bool cleared = false;          ///< Nothing of Weft's stands in its way.
  std::string landing;           ///< The tip that a stack's push may have left.
};
BOOST_DESCRIBE_STRUCT(Merge, (),
                      (repo, number, comment_id, asked_by, asked_at, forced_for, trunk, parts, waiting, cleared,
                       landing))

/// The names sort as the work is done.
enum class Urgency {
  kChanged,    ///< The commit's own verdict may have.
  kDetails,    ///< Only its jobs' statuses are left.
  kElsewhere,  ///< Its base, or the incidents, have changed.
};
constexpr std::array<std::string_view, 3> NamesOf(Urgency /*tag*/) { return {"changed", "details", "elsewhere"}; }

/// A commit of which the forge may not know the latest.
struct DueReport {
  int64_t serial = 0;  ///< New with each change.
  std::string sha;
  Urgency urgency = Urgency::kChanged;
};
BOOST_DESCRIBE_STRUCT(DueReport, (), (serial, sha, urgency))

struct CommitStatus {
  std::string context;
  std::string state;
  std::string description;
  std::string target_url;

  bool operator==(const CommitStatus& other) const = default;
};
BOOST_DESCRIBE_STRUCT(CommitStatus, (), (context, state, description, target_url))

}  // namespace weft::store
