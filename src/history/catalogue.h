#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "weft/git/graph.h"
#include "weft/model/run.h"
#include "weft/scheduler/events.h"

namespace weft::history {

// What Weft would make of a job that GitHub only names.
struct KnownLeg {
  std::string key;
  std::string path;
  std::string identity;
  Json matrix = Json::object();
  std::vector<std::string> labels;
  std::string place;
  std::vector<std::string> within;  // the places of its job, and of those that call it
  std::vector<std::string> needs;   // of the jobs that those need
};

// Its workflows have no `if`: what ran is on record.
struct KnownWorkflow {
  std::string path;
  scheduler::Instance root;
  std::map<std::string, scheduler::Instance> callees;  // by the identity of a calling leg
  std::unordered_map<std::string, std::vector<KnownLeg>> by_name;

  // The leg of that name, the second or later of several; or else one made of the name alone.
  KnownLeg Identify(const std::string& name, size_t ordinal) const;
};

// A repository's workflows, as far as they can be expanded without running. For one thread and a short while.
class Catalogue {
 public:
  explicit Catalogue(std::shared_ptr<git::Mirror> mirror);

  // From the run's commit, or from the default branch if that is not at hand. It may know no legs.
  std::shared_ptr<const KnownWorkflow> WorkflowOf(const model::Run& run, const std::vector<std::string>& job_names);

  std::string TitleOf(const std::string& sha) const;  // empty if it is not at hand

 private:
  using Shelf = std::vector<std::shared_ptr<const KnownWorkflow>>;

  const Shelf& ShelfAt(const std::string& sha);
  scheduler::Instance Read(const std::string& sha, const std::string& path);
  void AddLegs(KnownWorkflow& known, const std::string& sha, const scheduler::Instance& instance,
               const KnownLeg& caller, const std::string& prefix);

  const std::shared_ptr<git::Mirror> mirror_;
  const git::Graph graph_;
  const std::string tip_;
  std::map<std::string, Shelf> shelves_;                    // by the folder's id
  std::map<std::string, workflow::WorkflowPtr> workflows_;  // by the file's id and path
};

}  // namespace weft::history
