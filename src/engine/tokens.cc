#include "weft/engine/tokens.h"

#include <algorithm>
#include <cctype>

#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::engine {
namespace {

constexpr std::array kRolesWithFile = {Role::kAdmin, Role::kRunner};

std::string PrefixOf(Role role) { return fmt::format("weft_{}_", NameOf(role)); }
std::string HashOf(std::string_view value) {
  return Hex(Sha256(value));
}  // values are random, so this need not be slow
Path TokenFile(const store::Store& store, Role role) { return store.folder() / fmt::format("{}.token", NameOf(role)); }

void CheckNewToken(const model::Token& token) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_.@").find(c) != std::string_view::npos;
  };
  if (token.name.empty() || token.name.size() > 64 || token.name[0] == '.' ||
      !std::ranges::all_of(token.name, allowed)) {
    throw Error(Error::kInvalid, "'{:.80}' is no name for a token: use up to 64 letters, digits and any of - _ . @",
                token.name);
  }
  if (token.role == Role::kJob) throw Error(Error::kInvalid, "a job's token is made for it when it starts");
  for (const Role role : kRolesWithFile) {
    if (!EqualsIgnoreCase(token.name, NameOf(role))) continue;
    throw Error(Error::kConflict, "the name '{0}' is kept for the token in {0}.token: choose another", NameOf(role));
  }
}

}  // namespace

bool Caller::Reaches(const std::string& repository) const { return repo.empty() || EqualsIgnoreCase(repo, repository); }

Tokens::Tokens(store::Store& store, const Keys& keys) : store_(store), keys_(keys) {
  for (const Role role : kRolesWithFile) {
    const store::StoredToken own{{std::string(NameOf(role)), role, "", Now()},
                                 HashOf(ReadOrMakeSecret(TokenFile(store, role), PrefixOf(role)))};
    const std::vector<store::StoredToken> stored = store.Read().Tokens();
    const auto same = std::ranges::find(stored, own.hash, &store::StoredToken::hash);
    if (same == stored.end()) {
      store.Commit([&](store::Writer& writer) { writer.PutToken(own); });
    } else if (same->token.name != own.token.name) {
      throw Error(Error::kInvalid, "{} holds the token '{}': delete the file to get a new one",
                  TokenFile(store, role).string(), same->token.name);
    }
  }
  for (const store::StoredToken& stored : store.Read().Tokens()) Admit(stored);
}

void Tokens::Admit(const store::StoredToken& stored) {
  const auto caller = std::make_shared<Caller>();
  static_cast<model::Token&>(*caller) = stored.token;
  const std::lock_guard lock(mutex_);
  by_hash_[stored.hash] = caller;
}

CallerPtr Tokens::Identify(std::string_view value) const {
  const std::string hash = HashOf(value);
  if (const std::lock_guard lock(mutex_); by_hash_.contains(hash)) return by_hash_.at(hash);
  const std::optional<JobClaim> claim = keys_.ClaimOf(value);
  if (!claim) return nullptr;
  const auto caller = std::make_shared<Caller>();
  caller->name = fmt::format("job {}", claim->job);
  caller->role = Role::kJob;
  caller->claim = *claim;
  return caller;
}

std::vector<model::Token> Tokens::List() const {
  std::vector<model::Token> tokens;
  for (const store::StoredToken& stored : store_.Read().Tokens()) tokens.push_back(stored.token);
  return tokens;
}

std::string Tokens::Add(const model::Token& token) {
  CheckNewToken(token);
  std::string value = PrefixOf(token.role) + Hex(RandomBytes(24));
  const store::StoredToken stored{token, HashOf(value)};
  const std::lock_guard lock(change_mutex_);
  for (const model::Token& other : List()) {
    if (!EqualsIgnoreCase(other.name, token.name)) continue;
    throw Error(Error::kConflict, "there is a token '{}' already: revoke it, or choose another name", other.name);
  }
  store_.Commit([&](store::Writer& writer) { writer.PutToken(stored); });
  Admit(stored);
  return value;
}

std::string Tokens::AddBuiltIn() {
  std::string value = Hex(RandomBytes(24));
  Admit({{"(built in)", Role::kRunner}, HashOf(value)});
  return value;
}

model::Token Tokens::Revoke(const std::string& name) {
  const std::lock_guard changing(change_mutex_);
  std::vector<std::string> names;
  for (const store::StoredToken& stored : store_.Read().Tokens()) {
    names.push_back(stored.token.name);
    if (!EqualsIgnoreCase(stored.token.name, name) && stored.hash != HashOf(name)) continue;
    // First in memory, so that a full disk cannot keep a stolen token alive.
    if (const std::lock_guard lock(mutex_); by_hash_.contains(stored.hash))
      by_hash_.extract(stored.hash).mapped()->revoked = true;
    for (const Role role : kRolesWithFile) {
      if (stored.token.name == NameOf(role)) RemoveTree(TokenFile(store_, role));
    }
    store_.Commit([&](store::Writer& writer) { writer.RemoveToken(stored.token.name); });
    return stored.token;
  }
  throw Error(Error::kNotFound, "there is no token '{}'{}", name, DidYouMean(name, names));
}

}  // namespace weft::engine
